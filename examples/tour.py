"""Runs the numbered examples in order. `make demo` runs this."""

import ast
import asyncio
import sys
from pathlib import Path

from tour_support import another_process, open_store, say

EXAMPLES = sorted(Path(__file__).parent.glob("[0-9]_*.py"))
RULE = "=" * 88


async def main() -> int:
    say("A tour of perdure, on a real Postgres. Every state shown is read back from the store.")
    async with open_store():  # keeps the local server up from one example to the next
        for number, example in enumerate(EXAMPLES, 1):
            title = ast.get_docstring(ast.parse(example.read_text()))
            say(f"{RULE}\n{number}. {title}\n   examples/{example.name}\n{RULE}")
            async with another_process(str(example)) as process:
                if status := await process.wait():
                    return status
    say("That is the tour. Each example also runs alone, and README.md says where to go next.")
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
