"""Runs that failed or faulted: their errors, groups of those alike, and the call at the root."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from attrs import frozen

from perdure.operations.moments import in_utc
from perdure.operations.timeline import read_info
from perdure.storage.codec.json_text import load
from perdure.storage.ids import hashed_id, id_array
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.forks.reopening import how_it_ended
from perdure.tasks.forks.trees import load_tree
from perdure.tasks.info import TaskInfo
from perdure.tasks.search import BROKEN

_COMPARED = 300  # characters of an error
_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PARTICULAR = re.compile(rf"""{_ID}|\B'[^']*'\B|"[^"]*"|\b[\w.+-]*[\d@][\w.@]*""")
# How a caller's error begins, once for each level that it has come up.
_PASSED_UP = re.compile(
    rf"(?:TaskError: Task ([^:]{{1,300}}?)(?::.{{0,600}}?)? \({_ID}\) ended \w+: )+"
)

# A traceback or a detail comes last, and is left in the database, since it may be long.
_ERRORS = f"""
SELECT id::text, name, outcome_status, ended_at, rtrim(
    split_part(outcome, CASE outcome_status WHEN 'failed' THEN :detail ELSE :traceback END, 1), '}}'
) || '}}'
FROM $schema.tasks WHERE id = ANY({IDS}) AND status = 'terminal' AND outcome_status <> 'completed'
"""


@frozen
class Failure:
    task_id: str
    name: str
    outcome: str
    ended_at: datetime
    error: str

    @property
    def group(self) -> str:
        """The same for errors of one task that differ only in ids, numbers and quoted values."""
        pattern = _PARTICULAR.sub("0", self.error[: 2 * _COMPARED])[:_COMPARED]
        return hashed_id(self.name, self.outcome, ascii(pattern))


@frozen
class FailureGroup:
    id: str
    newest: Failure
    first_at: datetime
    count: int


def read_failures(sql: Sql, ids: Sequence[str]) -> dict[str, Failure]:
    """For those of these tasks that have ended badly, in the order given."""
    found = {}
    rows = sql.rows(_ERRORS, ids=id_array(ids), detail=',"detail":', traceback=',"traceback":')
    for id, name, outcome, ended_at, text in rows:
        fields = load(text)
        parts = (fields.get(part) for part in ("error_type", "message", "reason"))
        error = ": ".join(filter(None, parts))
        if wrapping := _PASSED_UP.match(error):
            error = f"{error[wrapping.end() :]} (in {wrapping[1]})"
        found[id] = Failure(id, name, outcome, in_utc(ended_at), error)
    return {id: found[id] for id in ids if id in found}


def group_failures(sql: Sql, ids: Sequence[str]) -> list[FailureGroup]:
    """The largest first."""
    alike = defaultdict[str, list[Failure]](list)
    for failure in sorted(read_failures(sql, ids).values(), key=lambda each: each.ended_at):
        alike[failure.group].append(failure)
    groups = [FailureGroup(id, all[-1], all[0].ended_at, len(all)) for id, all in alike.items()]
    return sorted(groups, key=lambda group: (group.count, group.newest.ended_at), reverse=True)


def members_of(sql: Sql, ids: Sequence[str], group: str) -> list[str]:
    return [id for id, failure in read_failures(sql, ids).items() if failure.group == group]


def read_cause(sql: Sql, id: str) -> TaskInfo[Any]:
    """The deepest call whose error ended a run, or else the run itself."""
    node = load_tree(sql, id)
    while node.made:
        culprits = how_it_ended(sql, node).culprits
        if not (broken := [call for call in culprits if call.task.outcome_status in BROKEN]):
            break
        node = broken[0]
    return read_info(sql, node.task.id)
