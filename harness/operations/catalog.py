"""The tasks that workers have code for, and checking an input in a process that has none."""

from attrs import frozen

from perdure._client.harness import Harness
from perdure.storage.codec.json_text import Json, load
from perdure.storage.codec.shapes import mismatch
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals

# A worker that has left counts too, so that a task can be started between two deploys.
_KINDS = """
SELECT DISTINCT ON (k.name) k.name, k.version, k.expects FROM (
    SELECT id, state = 'live' AS is_live, started_at FROM $schema.workers
    ORDER BY state = 'live' DESC, started_at DESC LIMIT 200
) w, LATERAL (SELECT * FROM $schema.worker_tasks WHERE worker_id = w.id OFFSET 0) k
ORDER BY k.name, is_live DESC, k.version DESC, started_at DESC
"""


@frozen
class TaskKind:
    name: str
    version: int
    shape: Json  # a JSON Schema of its input, which is empty if nothing is known of that

    def check(self, input: Json) -> None:
        if problem := mismatch(self.shape, input):
            raise InvalidValue(
                f"The input does not fit {self.name}: {problem}. Nothing was started.",
                advice="Give a value of the input's type.",
            )


async def read_catalog(harness: Harness) -> dict[str, TaskKind]:
    rows = await internals(harness).read(lambda sql: sql.rows(_KINDS))
    return {name: TaskKind(name, version, load(shape or "{}")) for name, version, shape in rows}
