"""Ready-made tools, which an agent has only if you list them.

They are no sandbox. With them a model can read and do whatever the worker's user can, and anyone
whose text the model reads can try to make it do so.
"""

import asyncio
import codecs
import json
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from perdure import Fail
from perdure.agent._capping import MAX_BYTES, MAX_LINES
from perdure.agent._tool_context import ToolContext
from perdure.agent._tools import tool

__all__ = ["bash", "read"]

_BLOCK = 256 * 1024
# A page leaves room for its closing note, so that the cap on output never cuts it again.
_PAGE_LINES = MAX_LINES - 1
_PAGE_BYTES = MAX_BYTES - 200

_KEEPER = Path(__file__).with_name("_shell_keeper.py")
_SECONDS_TO_DIE = 5


@tool(replay="safe")
def read(
    path: str,
    offset: Annotated[int, Field(ge=1)] = 1,
    limit: Annotated[int, Field(ge=1)] = _PAGE_LINES,
) -> str:
    """Read a text file, up to 50 KiB at a time. This is no sandbox: it reads the real machine.

    Args:
        path: Absolute, or relative to the working directory.
        offset: The first line to read, counted from 1.
        limit: The most lines to read.
    """
    try:
        # Merely to open a device or a pipe can block, or have an effect.
        if not stat.S_ISREG(mode := os.stat(path).st_mode):
            raise Fail(f"{path} is {'a directory' if stat.S_ISDIR(mode) else 'no regular file'}.")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if b"\0" in file.peek():
                raise Fail(f"{path} is a binary file, and only text can be read.")
            lines = _skip_lines(file, offset - 1)
            if offset > 1 and not file.peek():
                raise Fail(f"{path} ends at line {lines}, before offset {offset}.")
            return _page(file, offset, min(limit, _PAGE_LINES))
    except OSError as error:
        raise Fail(f"Cannot read {path}: {error.strerror}.") from error


def _skip_lines(file: BinaryIO, count: int) -> int:
    """Returns how many there were to skip. A line may be larger than memory."""
    skipped, in_a_line = 0, False
    while skipped < count and (piece := file.readline(_BLOCK)):
        in_a_line = not piece.endswith(b"\n")
        skipped += not in_a_line
    return skipped + in_a_line


def _page(file: BinaryIO, first: int, limit: int) -> str:
    page, count = bytearray(), 0
    while line := file.readline(MAX_BYTES).decode(errors="replace").encode():
        if count < limit and len(page) + len(line) <= _PAGE_BYTES:
            page += line
            count += 1
        elif count:
            return f"{page.decode()}[The file goes on at offset={first + count}.]"
        else:
            start = line[:_PAGE_BYTES].decode(errors="ignore")
            return f"{start}\n[Line {first} is too long, and was cut. Next is offset={first + 1}.]"
    return page.decode()


@tool(keep="tail")
async def bash(
    context: ToolContext, command: str, timeout: Annotated[float, Field(gt=0)] = 120
) -> str:
    """Run a command in a new bash shell. This is no sandbox: it acts on the real machine.

    The result is the end of its standard output and error, and its exit status. It has no input.
    When it ends, every process that it started is killed, background ones too.

    Args:
        command: What to run. No directory or variable carries over from an earlier call.
        timeout: The seconds after which it is killed.
    """
    if "\0" in command:
        raise Fail("A command cannot hold a NUL character.")
    keeper = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", _KEEPER, str(os.getpid())),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,  # so that it outlives a signal to the worker's group
    )
    assert keeper.stdin is not None
    assert keeper.stdout is not None
    keeper.stdin.write(json.dumps(command).encode() + b"\n")
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    async def relay(output: asyncio.StreamReader) -> int:
        while data := await output.read(_BLOCK):
            context.output(decoder.decode(data).replace("\0", "\N{SYMBOL FOR NULL}"))
        context.output(decoder.decode(b"", final=True))
        return await keeper.wait()

    try:
        async with asyncio.timeout(timeout):
            return f"[Exit status {await relay(keeper.stdout)}.]"
    except TimeoutError:
        raise Fail(f"The command was killed at its timeout of {timeout:g} s.") from None
    finally:
        if keeper.returncode is None:
            keeper.stdin.write(b"stop")  # a fork of this process may hold the pipe open
        keeper.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_DIE):
                await relay(keeper.stdout)
