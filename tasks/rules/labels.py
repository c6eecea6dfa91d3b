"""Labels: a few names with values, which tasks inherit and are found by."""

import json
import secrets
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType

from perdure.storage.checks import check_name
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import hashed_id
from perdure.storage.rows.records import LabelRow, TaskRow
from perdure.storage.rows.work import Work

MOST_LABELS = 16
# On the tasks of a fork that an eval has made: its source's id, and the eval's lane of the queue.
EVAL = "perdure.eval"
EVAL_LANE = "perdure.lane"
# On the task of a firing, and so on all below it.
SCHEDULE = "perdure.schedule"
SCHEDULED_FOR = "perdure.scheduled_for"


def check_labels(labels: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(labels, Mapping) or len(labels) > MOST_LABELS:
        raise InvalidValue(
            f"`labels` is not a mapping of at most {MOST_LABELS} names to values.",
            advice='Write labels={"tenant": "acme"}.',
        )
    for name in labels:
        if "=" in check_name(name, "a label's name"):
            raise InvalidValue(f"The label {name!r} has a `=` in its name.", advice="Leave it out.")
    return {name: check_name(value, f"the value of label {name}") for name, value in labels.items()}


def encode_labels(labels: Mapping[str, str] | None) -> str | None:
    if labels is None or not (checked := check_labels(labels)):
        return None
    if any(name.startswith("perdure.") for name in checked):
        raise InvalidValue(
            "Labels that begin with `perdure.` are perdure's own.", advice="Choose another name."
        )
    return dump_labels(checked)


def dump_labels(labels: Mapping[str, str]) -> str:
    return json.dumps(dict(labels), sort_keys=True, separators=(",", ":"))


@lru_cache(maxsize=1024)
def load_labels(text: str | None) -> Mapping[str, str]:
    return MappingProxyType(json.loads(text) if text else {})


def merged(inherited: str | None, own: str | None) -> str | None:
    if inherited is None or own is None or own == inherited:
        return own or inherited
    return dump_labels({**load_labels(inherited), **load_labels(own)})


@lru_cache(maxsize=1024)
def label_ids(text: str) -> tuple[str, ...]:
    return tuple(hashed_id("label", *label) for label in load_labels(text).items())


def index_labels(work: Work, task: TaskRow) -> None:
    """Call it where the task is added, so that both rows get the same moment."""
    for label in label_ids(task.labels) if task.labels else ():
        work.add(LabelRow(label, task.ordinal, task.id, task.family_id))


def eval_source(labels: str | None) -> str | None:
    return load_labels(labels).get(EVAL) if labels else None


def eval_lane(labels: str | None) -> int | None:
    return int(lane) if labels and (lane := load_labels(labels).get(EVAL_LANE)) else None


def new_eval_lane() -> int:
    """One above every version, which is why no other worker serves it."""
    return 2**30 + secrets.randbelow(2**30)
