"""How much of a tool's output the model is sent."""

from typing import Literal, TypeAlias

Keep: TypeAlias = Literal["head", "tail"]

MAX_LINES = 2000
MAX_BYTES = 50 * 1024
_LINES_FOR_NOTES = 8
_BYTES_FOR_NOTES = 1024


def cap(text: str, keep: Keep) -> str:
    """`text` if it is within the limits. Otherwise one end of it, and a note on the rest."""
    return CappedText(keep, text).text()


def cap_again(text: str, keep: Keep) -> str:
    """For an edit of a capped text, whose notes take it past the limits and must stay true."""
    whole = CappedText(keep, text).fits(MAX_BYTES + _BYTES_FOR_NOTES, MAX_LINES + _LINES_FOR_NOTES)
    return text if whole else cap(text, keep)


class CappedText:
    """`cap` for text that comes in pieces. It holds little more than it will keep."""

    def __init__(self, keep: Keep, text: str = "") -> None:
        self._keep = keep
        self._held = bytearray()
        self._bytes = 0
        self._newlines = 0
        self._in_a_line = False
        self.write(text)

    @property
    def _lines(self) -> int:
        return self._newlines + self._in_a_line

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

    def fits(self, most_bytes: int, most_lines: int) -> bool:
        return self._bytes <= most_bytes and self._lines <= most_lines

    def followed_by(self, ending: str) -> str:
        """Both within the one limit. Each is sure of half, so a flood cannot hide an error."""
        last = CappedText(self._keep, ending)
        last_bytes = min(last._bytes, max(MAX_BYTES - self._bytes, MAX_BYTES // 2))
        last_lines = min(last._lines, max(MAX_LINES - self._lines, MAX_LINES // 2))
        first = self.text(MAX_BYTES - last_bytes, MAX_LINES - last_lines)
        apart = "\n" if first and ending and not first.endswith("\n") else ""
        return first + apart + last.text(last_bytes, last_lines)

    def text(self, most_bytes: int = MAX_BYTES, most_lines: int = MAX_LINES) -> str:
        if self.fits(most_bytes, most_lines):
            return self._held.decode()
        held, lines = bytes(self._held), self._lines
        if self._keep == "head":
            end = _first_lines(held[:most_bytes], most_lines)
        else:
            end = _last_lines(held[-most_bytes:], most_lines)
        kept = end.decode(errors="ignore")  # the cut may fall inside a character
        dropped = (
            f"{self._bytes - len(kept.encode()):,} bytes were dropped, of {self._bytes:,} bytes in"
            f" {lines:,} {'line' if lines == 1 else 'lines'}"
        )
        if self._keep == "head":
            return kept.removesuffix("\n") + f"\n[Output truncated: the last {dropped}.]"
        return f"[Output truncated: the first {dropped}.]\n{kept}"


def _first_lines(data: bytes, count: int) -> bytes:
    *lines, rest = data.split(b"\n", count)
    return data[: len(data) - len(rest)] if len(lines) == count else data


def _last_lines(data: bytes, count: int) -> bytes:
    before, *lines = data.removesuffix(b"\n").rsplit(b"\n", count)
    return data[len(before) + 1 :] if len(lines) == count else data
