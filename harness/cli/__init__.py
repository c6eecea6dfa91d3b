"""The `perdure` command. It exits with 0, with 1 for a finding, and with 2 for an error."""

import sys
from collections.abc import Sequence

from perdure.cli.outline import outline

_NAMING_NO_COMMAND: list[list[str]] = [[], ["-h"], ["--help"], ["--version"]]


def main(arguments: Sequence[str] | None = None) -> None:
    if list(sys.argv[1:] if arguments is None else arguments) in _NAMING_NO_COMMAND:
        outline()(arguments, prog_name="perdure")
    else:
        from perdure.cli.commands import run  # the library takes most of a second to load

        run(arguments)
