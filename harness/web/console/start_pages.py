"""Starting a task, with an input that is checked against the type that its workers have."""

from starlette.responses import Response

from perdure.operations.catalog import TaskKind, read_catalog
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import NotFound
from perdure.tasks.rules.undoing import undo_name
from perdure.web.console.searches import parse_label_field
from perdure.web.console.visits import Visit, action, view

_BLANKS: dict[str, Json] = {"boolean": False, "integer": 0, "number": 0, "string": "", "array": []}


def _blank(shape: Json) -> Json:
    """A value of this shape, to be filled in."""
    if "anyOf" in shape:
        return _blank(shape["anyOf"][0])
    if shape.get("enum"):
        return shape["enum"][0]
    if shape.get("type") == "object":
        fields = shape.get("properties", {})
        return {name: _blank(fields.get(name, {})) for name in shape.get("required", ())}
    return [_blank(shape["items"])] if shape.get("items") else _BLANKS.get(shape.get("type"))


async def _startable(visit: Visit) -> dict[str, TaskKind]:
    """An undo is left out, since it has a meaning only for the call that it takes back."""
    catalog = await read_catalog(visit.harness)
    undos = set(map(undo_name, catalog))
    return {name: kind for name, kind in catalog.items() if name not in undos}


async def show_start(visit: Visit) -> Response:
    catalog = await _startable(visit)
    kind = catalog.get(visit.field("name") or visit.query("name"))
    return visit.page(
        "start", catalog=catalog, kind=kind, blank=kind and literal(_blank(kind.shape), 2)
    )


async def start(visit: Visit) -> Response:
    name, input = visit.field("name"), visit.json_field("input")
    if (kind := (await _startable(visit)).get(name)) is None:
        raise NotFound(f"No worker has a task named {name[:100]!r}. Choose one from the list.")
    kind.check(input)
    task = await visit.harness.start(
        name,
        input,
        labels=parse_label_field(visit.field("labels")),
        request_id=visit.field("request").strip() or visit.request_id(),
    )
    return visit.redirect("tasks", task.id, notice="started_before" if task.duplicate else None)


ROUTES = [view("/start", show_start), action("/start", start, show_start)]
