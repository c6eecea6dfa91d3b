"""A fork's new input, which is an instance of its type or else an edit of its source's JSON."""

from attrs import frozen

from perdure._commit.store import Store
from perdure._runtime.arguments import outside_input
from perdure.storage.codec import untyped_text
from perdure.storage.codec.json_text import Json, dump, identical, load
from perdure.storage.edited_json import with_notes_of
from perdure.storage.errors import Refused
from perdure.storage.ids import not_found
from perdure.storage.notes import from_outside, plain, validated
from perdure.tasks.definition import Spec

_SOURCE = """
SELECT name, version, input, (SELECT max(version) FROM $schema.worker_tasks WHERE name = t.name)
FROM $schema.tasks t WHERE id = :id
"""


@frozen
class Edited:
    """JSON from a person, in the version of the fork's source."""

    data: Json


async def fork_input(
    store: Store, source_id: str, spec: Spec | None, input: object
) -> tuple[str, tuple[int | None, str]]:
    """The input's text as it was given, and the version and the text to store."""
    settings = store.settings
    if spec is not None and not isinstance(input, Edited):
        text = spec.input.dump(input, f"the input of {spec.name}", settings)
        return text, (spec.version, text)
    if (row := await store.database.read(lambda sql: sql.row(_SOURCE, id=source_id))) is None:
        raise not_found("task", source_id)
    name, version, source, newest = row
    what, original = f"the input of {name}", validated(load(source))
    data = input.data if isinstance(input, Edited) else input
    edited = load(untyped_text(data, what, settings, noted=True))
    if version is not None and identical(plain(original), edited):  # only the cut is new
        text = dump(original)
        return text, (version, text)
    text = dump(with_notes_of(original, edited, what, mark=version is not None))
    given = outside_input(name, text, settings)
    runs_as = (newest or 0) if spec is None else spec.version
    if isinstance(input, Edited) and version is not None and version < runs_as:
        if given != from_outside(text):  # it is sealed whole, so no migration could read it
            raise Refused(
                f"The input of {name} is of version {version}, and may hold secrets. An edit of"
                f" it cannot be migrated to version {runs_as}.",
                advice="Fork it unedited, and edit that fork once it has ended.",
            )
        return given, (version, given)
    if spec is None:
        return given, (None, given)
    return given, (spec.version, spec.input.pin(from_outside(text), what, settings)[1] or text)
