"""The rules of undo and retry, for a tree of calls that are made one after the other.

A plan is `{"name", "kind", "parts"}`. A "charge" and a "note" act, and only the first has an undo.
The other kinds run their parts: by "calls", by a "map", or by calls under a "hold", which has an
undo of its own. A plan that is "optional" has its error caught by its caller.
"""

from __future__ import annotations

from attrs import Factory, define

from tests.model.state import Refusal


@define
class Conditions:
    """The names of the plans that raise, that wait for ever, and whose undos raise."""

    broken: set[str] = Factory(set)
    stuck: set[str] = Factory(set)
    unrefundable: set[str] = Factory(set)


@define(eq=False)
class Call:
    plan: dict
    made: dict[str, Call] = Factory(dict)
    is_culprit: bool = False  # its error has ended its owner, and it has not run since
    outcome: str | None = None
    has_acted: bool = False  # under its present id, which is its idempotency key
    undo: str | None = None  # "armed", "done" or "failed"
    number: int = 0

    def tree(self):
        return [self, *(each for call in self.made.values() for each in call.tree())]

    def has(self, *undo_states):
        return any(call.undo in undo_states for call in self.tree())


class Run:
    def __init__(self, plan, conditions):
        self.root, self.conditions = Call(plan), conditions
        self.books, self.begun = [], 0
        self.has_undone = False  # since it was last reopened

    def start(self):
        self.run(self.root)

    def retry(self):
        if self.root.has("failed"):
            self.take_back([self.root], "failed")
        elif self.root.outcome == "faulted":
            self.has_undone = False
            self.run(self.root)
        else:
            raise Refusal("Refused")

    def undo(self):
        if not (self.has_undone or self.root.has("armed")):
            raise Refusal("Refused")
        self.take_back([self.root])

    def view(self):
        undo = "failed" if self.root.has("failed") else "done" if self.has_undone else None
        return self.root.outcome, undo, self.books

    def run(self, call):
        name, kind, call.is_culprit = call.plan["name"], call.plan["kind"], False
        if kind in ("charge", "hold", "note") and not call.has_acted:
            call.has_acted = True
            self.books.append(name)
            if kind != "note":
                self.begun += 1
                call.undo, call.number = "armed", self.begun
        call.outcome = self.run_parts(call)
        if call.outcome == "completed" and name in self.conditions.broken:
            call.outcome = "faulted"
        elif call.outcome == "completed" and name in self.conditions.stuck:
            call.outcome = "aborted"  # as the whole run then is
        if call.outcome == "faulted" or (call.outcome == "aborted" and call is self.root):
            self.take_back([call])

    def run_parts(self, owner):
        for plan in owner.plan["parts"]:
            call = owner.made.get(plan["name"])
            if call is None or call.undo == "done":
                call = owner.made[plan["name"]] = Call(plan)
            if (
                call.outcome is None
                or call.is_culprit
                or (call.outcome == "completed" and call.has("done"))
            ):
                self.run(call)
            if call.outcome == "aborted":
                return "aborted"
            if call.outcome == "faulted" and not plan["optional"]:
                call.is_culprit = True
                return "faulted"
        return "completed"

    def take_back(self, roots, state="armed"):
        due = [call for root in roots for call in root.tree() if call.undo == state]
        self.has_undone |= bool(due)
        for call in sorted(due, key=lambda call: -call.number):
            if call.plan["name"] in self.conditions.unrefundable:
                call.undo = "failed"
            else:
                call.undo = "done"
                self.books.append(f"undo {call.plan['name']}")
