"""A durable runtime on Postgres: typed tasks, submissions and forkable documents.

The names here are the public API. The submodules are internal, but for what the manual names.
"""

from perdure._context import Context
from perdure._conversation import Conversation, ForkPoint
from perdure._handles import Submission, TaskHandle
from perdure._harness import Harness
from perdure._requests import Mismatch
from perdure._runtime import Runtime
from perdure._submission_info import SubmissionInfo
from perdure._task_tx import Policy, TaskTx
from perdure._tx import Tx
from perdure.docs_store.definition import Doc, Point, Revision
from perdure.docs_store.entries import Entry
from perdure.docs_store.events import Event
from perdure.operations.json_form import as_json
from perdure.retention.pruning import PruneReport
from perdure.storage.errors import (
    CommitConflict,
    CommitUnknown,
    ConversationBusy,
    ConversationIdle,
    DefinitionError,
    InvalidValue,
    NotFound,
    PerdureError,
    Refused,
    RequestConflict,
    Unavailable,
    VersionError,
)
from perdure.storage.ids import TaskId
from perdure.storage.json_text import Json
from perdure.storage.records import Status
from perdure.storage.savepoints import HostTransaction
from perdure.storage.settings import Settings
from perdure.tasks.definition import Retry, StoredTask, Task, task
from perdure.tasks.functions import durable, transaction
from perdure.tasks.info import TaskEvent, TaskInfo
from perdure.tasks.outcomes import (
    Aborted,
    Completed,
    Fail,
    Failed,
    Faulted,
    Orphaned,
    Outcome,
    TaskError,
)
from perdure.tasks.phases import Checkpoint
from perdure.tasks.reports import Call, CallDiff, Comparison, RunReport
from perdure.tasks.signals import Delivery, Expired, Received, Signal, SignalKey, Wake
from perdure.tasks.usage import Usage

__all__ = [
    "Aborted",
    "Call",
    "CallDiff",
    "Checkpoint",
    "CommitConflict",
    "CommitUnknown",
    "Comparison",
    "Completed",
    "Context",
    "Conversation",
    "ConversationBusy",
    "ConversationIdle",
    "DefinitionError",
    "Delivery",
    "Doc",
    "Entry",
    "Event",
    "Expired",
    "Fail",
    "Failed",
    "Faulted",
    "ForkPoint",
    "Harness",
    "HostTransaction",
    "InvalidValue",
    "Json",
    "Mismatch",
    "NotFound",
    "Orphaned",
    "Outcome",
    "PerdureError",
    "Point",
    "Policy",
    "PruneReport",
    "Received",
    "Refused",
    "RequestConflict",
    "Retry",
    "Revision",
    "RunReport",
    "Runtime",
    "Settings",
    "Signal",
    "SignalKey",
    "Status",
    "StoredTask",
    "Submission",
    "SubmissionInfo",
    "Task",
    "TaskError",
    "TaskEvent",
    "TaskHandle",
    "TaskId",
    "TaskInfo",
    "TaskTx",
    "Tx",
    "Unavailable",
    "Usage",
    "VersionError",
    "Wake",
    "as_json",
    "durable",
    "task",
    "transaction",
]
