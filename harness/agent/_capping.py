"""How much of a tool's output the model is sent."""

from typing import Literal, TypeAlias

Keep: TypeAlias = Literal["head", "tail"]

MAX_LINES = 2000
MAX_BYTES = 50 * 1024


def cap(text: str, keep: Keep) -> str:
    """`text` if it is within the limits. Otherwise one end of it, and a note on the rest."""
    capped = CappedText(keep)
    capped.write(text)
    return capped.text()


class CappedText:
    """`cap` for text that comes in pieces. It holds little more than it will keep."""

    def __init__(self, keep: Keep) -> None:
        self._keep = keep
        self._held = bytearray()
        self._bytes = 0
        self._newlines = 0
        self._in_a_line = False

    def write(self, text: str) -> None:
        for start in range(0, len(text), MAX_BYTES):
            # A lone surrogate, which no provider takes, becomes a question mark.
            piece = text[start : start + MAX_BYTES].encode(errors="replace")
            self._bytes += len(piece)
            self._newlines += piece.count(b"\n")
            self._in_a_line = not piece.endswith(b"\n")
            if self._keep == "head":
                self._held += piece[: MAX_BYTES - len(self._held)]
            else:
                self._held += piece
                del self._held[:-MAX_BYTES]

    def text(self) -> str:
        lines = self._newlines + self._in_a_line
        if self._bytes <= MAX_BYTES and lines <= MAX_LINES:
            return self._held.decode()
        held = bytes(self._held)
        end = _first_lines(held) if self._keep == "head" else _last_lines(held)
        kept = end.decode(errors="ignore")  # the cut may fall inside a character
        dropped = (
            f"{self._bytes - len(kept.encode()):,} bytes were dropped, of {self._bytes:,} bytes in"
            f" {lines:,} {'line' if lines == 1 else 'lines'}"
        )
        if self._keep == "head":
            return kept.removesuffix("\n") + f"\n[Output truncated: the last {dropped}.]"
        return f"[Output truncated: the first {dropped}.]\n{kept}"


def _first_lines(data: bytes) -> bytes:
    *lines, rest = data.split(b"\n", MAX_LINES)
    return data[: len(data) - len(rest)] if len(lines) == MAX_LINES else data


def _last_lines(data: bytes) -> bytes:
    before, *lines = data.removesuffix(b"\n").rsplit(b"\n", MAX_LINES)
    return data[len(before) + 1 :] if len(lines) == MAX_LINES else data
