"""The templates' environment. Every value that a template prints is escaped and made visible."""

from datetime import UTC, datetime
from decimal import Decimal
from importlib.resources import files
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from perdure.operations.agents import media_of
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json
from perdure.storage.ids import hashed_id
from perdure.tasks.outcomes import Completed, Outcome, explain
from perdure.web.console import texts
from perdure.web.console.word_diff import diff_values

# Those that a browser shows without running anything in them, unlike SVG.
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def _finalize(value: object) -> object:
    is_users_text = isinstance(value, str) and not isinstance(value, Markup)
    return texts.visible(str(value)) if is_users_text else value


def duration(seconds: float) -> str:
    seconds = max(0, seconds)
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"
    index = next(index for index, (_, size) in enumerate(_UNITS) if seconds >= size)
    (unit, size), (small_unit, small_size) = _UNITS[index : index + 2]
    return f"{seconds // size:.0f} {unit} {seconds % size // small_size:.0f} {small_unit}"


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) > 7 * 86_400:
        return f"{moment:%Y-%m-%d}"
    if -1 < seconds < 5:
        return "just now"
    span = next(f"{abs(seconds) // n:.0f} {unit}" for unit, n in _UNITS if abs(seconds) >= n)
    return f"{span} ago" if seconds > 0 else f"in {span}"


def cost(amount: Decimal) -> str:
    if not amount:
        return "0"
    return "<0.0001" if amount < Decimal("0.00005") else f"{amount:,.{4 if amount < 100 else 2}f}"


def short_id(id: str) -> str:
    """Enough to tell ids of one millisecond apart, so it serves wherever an id is asked for."""
    return id[:18]


def gist(outcome: Outcome[object]) -> object:
    """The result, or what went wrong."""
    if isinstance(outcome, Completed):
        return outcome.result
    if outcome.status == "failed" and outcome.detail is not None:
        return {"message": outcome.message, "detail": outcome.detail}
    return explain(outcome)


def type_of(shape: Json) -> str:
    """A JSON Schema, much as TypeScript would write it."""
    if "anyOf" in shape:
        return " | ".join(map(type_of, shape["anyOf"]))
    if "enum" in shape:
        return " | ".join(map(literal, shape["enum"]))
    if shape.get("items"):
        return f"[{type_of(shape['items'])}, …]"
    fields = [
        f"{name}{'' if name in shape['required'] else '?'}: {type_of(each)}"
        for name, each in shape.get("properties", {}).items()
    ]
    return f"{{{', '.join(fields)}}}" if fields else str(shape.get("type", "any"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _asset_version() -> str:
    assets = sorted((files(__package__) / "static").iterdir(), key=lambda file: file.name)
    return f"{crc32(b''.join(file.read_bytes() for file in assets)):x}"


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_finalize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(
    asset_version=_asset_version(), diff_values=diff_values, media_of=media_of, images=IMAGES
)
templates.filters.update(
    ago=ago,
    brief=texts.brief,
    cost=cost,
    counted=counted,
    thousands="{:,}".format,
    digest=lambda value: hashed_id(repr(value)),
    duration=duration,
    exact=escape,  # for a field whose value must come back just as it is
    excerpt=texts.excerpt,
    gist=gist,
    short_id=short_id,
    type_of=type_of,
)
