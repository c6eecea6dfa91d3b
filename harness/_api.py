"""The names that `perdure` exports, which it loads from here when one is first used."""

from perdure._client.conversation import Conversation, ForkPoint
from perdure._client.handles import Submission, TaskHandle
from perdure._client.harness import Harness
from perdure._runtime.context import Context
from perdure._runtime.decorators import Task, durable, task, transaction
from perdure._runtime.runtime import Runtime
from perdure._runtime.task_tx import Policy, TaskTx
from perdure._runtime.tx import Tx
from perdure.docs_store.definition import Doc, Point, Revision
from perdure.docs_store.entries import Entry
from perdure.docs_store.events import Event
from perdure.operations.json_form import as_json
from perdure.retention.pruning import PruneReport
from perdure.storage.codec.json_text import Json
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
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.records import Status
from perdure.storage.settings import Settings
from perdure.tasks.definition import Retry, StoredTask
from perdure.tasks.forks.reports import Call, CallDiff, Comparison, RunReport
from perdure.tasks.inbox.info import SubmissionInfo
from perdure.tasks.inbox.requests import Mismatch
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
from perdure.tasks.rules.signals import Delivery, Expired, Received, Signal, SignalKey, Wake
from perdure.tasks.rules.usage import Usage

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
