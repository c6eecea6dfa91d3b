"""How a conversation's entries and events read in a terminal."""

from contextlib import suppress
from datetime import datetime

from perdure.cli import cells
from perdure.cli.output import printable_lines, say, say_lines, shorten, write
from perdure.docs_store.events import Event
from perdure.operations.agents import media_of
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json

_INDENT = "    "
_OUTPUT_MARGIN = "  | "
_LONGEST_SHOWN = 2000


def entry_text(kind: str, data: Json) -> str:
    """The agent's entries as what was said. Anyone may append one, so a bad one is plain JSON."""
    parts, media = media_of(kind, data)
    if media:
        named = (f"[{each.url or each.media_type}]" for each in media)
        return "\n".join([*map(cells.prose, parts), *named])
    with suppress(TypeError, LookupError):
        if kind == "assistant":
            calls = data["tool_calls"]
            asked = [f"calls {call['name']} {literal(call['arguments'])}" for call in calls]
            return "\n".join(filter(None, [data["text"], *asked]))
        if kind == "tool_result":
            error = f" ({data['error']})" if data["error"] else ""
            return f"{data['name']}{error}: {cells.prose(data['output'])}"
    return "" if data is None else cells.prose(data)


def print_entry(id: str, at: datetime, kind: str, data: Json) -> None:
    say(f"{cells.moment(at)}  {kind}  {id}")
    if text := entry_text(kind, data):
        say_lines(shorten(text, _LONGEST_SHOWN), _INDENT)


class EventPrinter:
    """Output is shown as it comes, so its last line is open until something else is printed."""

    def __init__(self) -> None:
        self._streaming: str | None = None  # whose output that is

    def print(self, event: Event) -> None:
        data = event.data
        if event.type == "channel" and data["channel"] == "usage":
            return  # an agent's running count, which its next entry has too
        if event.type in ("output", "channel"):
            source = f"{data.get('channel', 'output')} of task {data['task_id']}"
            self._print_output(source, data["text"])
            return
        self.end_line()
        if event.type == "entry":
            print_entry(data["id"], datetime.fromisoformat(data["at"]), data["kind"], data["data"])
        elif event.type == "submission":
            say(" ".join(filter(None, ["submission", data["id"], data["status"], data["reason"]])))
        else:
            change = "retired" if data["retired"] else f"revised as {data['revision_id']}"
            say(" ".join(filter(None, ["document", data["kind"], data["key"], change])))

    def _print_output(self, source: str, text: str) -> None:
        if source != self._streaming:
            self.end_line()
            say(source)
            write(_OUTPUT_MARGIN)
            self._streaming = source
        write(printable_lines(text, _OUTPUT_MARGIN))

    def end_line(self) -> None:
        if self._streaming:
            self._streaming = None
            say()
