"""Where a conversation stands: under the runs of which agents, and in a fork of what."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import pairwise
from typing import Any

from attrs import frozen

from perdure import Context, TaskInfo
from perdure.agent._hooks import Hooks
from perdure.agent._spending import Account, Budget, Spent

_MOST_KEPT = 10_000


@frozen(kw_only=True)
class Place:
    above: Sequence[Account]  # the runs whose tool calls it serves, nearest first
    gated_by: Sequence[str]  # those of their agents that have a `before_tool`
    outermost_id: str  # the conversation that holds them all
    forked_from: str | None  # that conversation's source


# By conversation. A run waits in one round while its subagent works, so a place does not change.
_places: dict[str, Place] = {}
# By agent, for as long as a worker of this process lists it.
_hooks: dict[str, list[Hooks]] = {}


async def place_of(context: Context) -> Place:
    own_id = context.conversation_id
    if (place := _places.get(own_id)) is not None:
        return place
    lineage = await context.lineage()
    rounds = [
        (run, run.state.args["round"])
        for call, run in pairwise(lineage.owners)
        if call.name == f"{run.name}.tool" and run.conversation_id != own_id
        if run.state is not None and "round" in run.state.args
    ]
    if len(_places) >= _MOST_KEPT:
        _places.clear()
    place = _places[own_id] = Place(
        above=[_account(run, round) for run, round in rounds],
        gated_by=[run.name for run, round in rounds if round.get("gated", True)],
        outermost_id=lineage.owners[-1].conversation_id if lineage.owners else own_id,
        forked_from=lineage.forked_from,
    )
    return place


def _account(run: TaskInfo[Any], round: dict[str, Any]) -> Account:
    """From the run's checkpoint, so that a worker without its code keeps to its limits too."""
    budget, spent = round.get("budget", {}), round.get("progress", {}).get("spent", {})
    return Account(
        agent=run.name,
        run_id=run.id,
        conversation_id=run.conversation_id,
        max_turns=round.get("max_turns"),
        budget=Budget(
            cost=budget.get("cost") and Decimal(budget["cost"]), tokens=budget.get("tokens")
        ),
        spent=Spent(
            turns=round["number"], tokens=spent.get("tokens", 0), cost=Decimal(spent.get("cost", 0))
        ),
    )


@contextmanager
def lending_hooks(agent_name: str, hooks: Hooks) -> Iterator[None]:
    """Let subagents that run in this process find an agent's hooks."""
    _hooks.setdefault(agent_name, []).append(hooks)
    try:
        yield
    finally:
        _hooks[agent_name].remove(hooks)


def hooks_of(agent_name: str) -> Hooks | None:
    with suppress(LookupError):
        return _hooks[agent_name][-1]
    return None
