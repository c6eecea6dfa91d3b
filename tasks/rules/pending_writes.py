"""Writes that need no commit of their own, and go with their task's next one."""

from attrs import Factory, define, evolve

from perdure.storage.rows.records import TaskRow, UsageRow
from perdure.tasks.rules.inheriting import leave_source
from perdure.tasks.rules.memos import note_empty_map
from perdure.tasks.rules.undoing import doubt_undo
from perdure.tasks.rules.work import Progress, TaskWork


@define
class PendingWrites:
    """What a task has to store that can wait for its next commit."""

    usage: list[UsageRow] = Factory(list)
    # Inherited calls as the fork found them: their place, and whether they are stale.
    reached: dict[str, tuple[Progress, bool]] = Factory(dict)
    empty_maps: list[tuple[Progress, str]] = Factory(list)
    may_still_act: bool = False  # its code has been left running

    def __bool__(self) -> bool:
        return bool(self.usage or self.reached or self.empty_maps or self.may_still_act)

    def take(self) -> "PendingWrites":
        if not self:
            return _NONE
        taken = PendingWrites(self.usage, self.reached, self.empty_maps, self.may_still_act)
        self.usage, self.reached, self.empty_maps, self.may_still_act = [], {}, [], False
        return taken

    def put_back(self, taken: "PendingWrites") -> None:
        self.usage += taken.usage
        self.reached = taken.reached | self.reached
        self.empty_maps += taken.empty_maps
        self.may_still_act |= taken.may_still_act

    def store(self, work: TaskWork, task: TaskRow) -> None:
        for usage in self.usage:
            work.add(evolve(usage, task_id=task.id))
        for progress, name in self.empty_maps:
            note_empty_map(work, task, progress, name)
        if self.reached:
            for call in work.find_all(TaskRow, self.reached).values():
                place, stale = self.reached[call.id]
                call.made_in, call.ordinal = place.step, place.made
                if call.reuse != "edited":
                    call.reuse = "stale" if stale else "reused"
                elif task.inherits:
                    leave_source(work, task, call.ordinal)
                work.save(call)
        if self.may_still_act:
            doubt_undo(work, task)


_NONE = PendingWrites()
