"""`make surface`: bring surface.txt up to date."""

import argparse
import sys

from tests.promises.surface import current_outline
from tests.promises.surface.outline import PINNED, complaint, differences

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--break", dest="may_break", action="store_true", help="record breaks too")
may_break = parser.parse_args().may_break

current = current_outline()
breaks, additions = differences(PINNED.read_text(), current)
if breaks and not may_break:
    sys.exit(complaint(breaks, additions))
PINNED.write_text(current)
print(*breaks, *additions, f"{PINNED.name} is up to date.", sep="\n")
