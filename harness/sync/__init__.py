"""The client API for synchronous code. Each call runs its asynchronous namesake, and waits."""

from perdure.sync._connections import HostTransaction
from perdure.sync._conversation import Conversation
from perdure.sync._handles import Submission, TaskHandle
from perdure.sync._harness import Harness
from perdure.sync._schedules import ScheduleHandle
from perdure.sync._tx import Tx

__all__ = [
    "Conversation",
    "Harness",
    "HostTransaction",
    "ScheduleHandle",
    "Submission",
    "TaskHandle",
    "Tx",
]
