"""Ready-made tools, which an agent has only if you list them.

`bash` and `read` are no sandbox. With them a model can read and do whatever the worker's user can,
and anyone whose text the model reads can try to make it do so.
"""

import asyncio
import codecs
import json
import os
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from perdure import DefinitionError, Fail
from perdure.agent._capping import MAX_BYTES, MAX_LINES
from perdure.agent._tool_context import ToolContext
from perdure.agent._tools import NeedsAnswer, Tool, tool

__all__ = ["ask_user", "bash", "make_bash", "make_read", "read"]

_BLOCK = 256 * 1024
# A page leaves room for its closing note, so that the cap on output never cuts it again.
_PAGE_LINES = MAX_LINES - 1
_PAGE_BYTES = MAX_BYTES - 200

_KEEPER = Path(__file__).with_name("_shell_keeper.py")
_SECONDS_TO_DIE = 5

# What programs need to be found and to run. Any other variable may be a secret.
_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")


@tool(replay="safe")
async def ask_user(question: str, choices: Sequence[str] = ()) -> str:
    """Ask the user a question, and wait for the answer. Use it when you cannot go on without one.

    Args:
        question: It must make sense by itself.
        choices: Answers to suggest. The user may give another.
    """
    raise NeedsAnswer


def make_read(*, cwd: str | os.PathLike[str] | None = None, name: str = "read") -> Tool:
    """A `read` tool. With `cwd` it reads nothing outside that folder, through no link either."""
    root = None if cwd is None else _folder(cwd)

    @tool(name=name, replay="safe")
    def read(
        path: str,
        offset: Annotated[int, Field(ge=1)] = 1,
        limit: Annotated[int, Field(ge=1)] = _PAGE_LINES,
    ) -> str:
        """Read a text file, up to 50 KiB at a time.

        Args:
            path: Absolute, or relative to the working directory.
            offset: The first line to read, counted from 1.
            limit: The most lines to read.
        """
        real = Path(os.path.realpath(os.path.join(root or "", path)))
        if root is not None and not real.is_relative_to(root):
            raise Fail(f"{path} is outside the working directory, and cannot be read.")
        if real.name == "environ" and real.is_relative_to("/proc"):
            raise Fail(f"{path} holds the environment of a process, and cannot be read.")
        return _read(path, real, offset, limit)

    return read


def _folder(path: str | os.PathLike[str]) -> str:
    if not os.path.isdir(path):
        raise DefinitionError(f"`cwd` is {os.fspath(path)!r}, which is no folder. Create it first.")
    return os.path.realpath(path)


def _read(path: str, real: Path, offset: int, limit: int) -> str:
    try:
        # Merely to open a device or a pipe can block, or have an effect.
        if not stat.S_ISREG(mode := os.stat(real).st_mode):
            raise Fail(f"{path} is {'a directory' if stat.S_ISDIR(mode) else 'no regular file'}.")
        with open(os.open(real, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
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


def make_bash(
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    name: str = "bash",
) -> Tool:
    """A `bash` tool whose commands begin in `cwd`, and get `env` beside a minimal environment."""
    folder, added = None if cwd is None else _folder(cwd), dict(env or {})
    if not all(isinstance(each, str) for pair in added.items() for each in pair):
        raise DefinitionError("`env` has a name or a value that is not text. Give a str for each.")

    @tool(name=name, keep="tail")
    async def bash(
        context: ToolContext, command: str, timeout: Annotated[float, Field(gt=0)] = 120
    ) -> str:
        """Run a command in a new bash shell. This is no sandbox: it acts on the real machine.

        The result is the end of its standard output and error, and its exit status. It has no
        input. When it ends, every process that it started is killed, background ones too.

        Args:
            command: What to run. No directory or variable carries over from an earlier call.
            timeout: The seconds after which it is killed.
        """
        inherited = {key: os.environ[key] for key in _INHERITED if key in os.environ}
        return await _run_command(context, command, timeout, inherited | added, folder)

    return bash


async def _run_command(
    context: ToolContext, command: str, timeout: float, env: dict[str, str], cwd: str | None
) -> str:
    if "\0" in command:
        raise Fail("A command cannot hold a NUL character.")
    keeper = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", _KEEPER, str(os.getpid())),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env=env,
        cwd=cwd,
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


read = make_read()
bash = make_bash()
