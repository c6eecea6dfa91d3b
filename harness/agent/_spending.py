"""What runs spend, and the limits on that. A subagent spends for every run above it too."""

from collections.abc import Sequence
from decimal import Decimal

from attrs import Factory, astuple, define, field, fields, frozen

from perdure import Context, DefinitionError, Doc, Tx
from perdure.agent._model import ModelUsage, exact

# It keeps its history, because a fork of a run needs each document as it was at the cut.
usage = Doc(
    "agent.usage",
    dict[str, ModelUsage],
    initial=dict,
    history="rewindable",
    version=2,
    migrate=lambda value, version: value,
)


def _optional_cost(cost: Decimal | float | None) -> Decimal | None:
    if cost is None:
        return None
    if type(cost) not in (Decimal, float, int) or not exact(cost).is_finite() or cost <= 0:
        raise DefinitionError(f"A budget's `cost` is {cost!r}. Give US dollars, above 0.")
    return exact(cost)


@frozen(kw_only=True)
class Budget:
    """The most that one run may spend, with its subagents: US dollars, and tokens in and out."""

    cost: Decimal | None = field(default=None, converter=_optional_cost)
    tokens: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.tokens is not None and (type(self.tokens) is not int or self.tokens < 1):
            raise DefinitionError(
                f"A budget's `tokens` is {self.tokens!r}. Give a whole number of at least 1."
            )


@define(kw_only=True)
class Spent:
    turns: int = 0
    tokens: int = 0
    cost: Decimal = Decimal(0)

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            turns=self.turns + other.turns,
            tokens=self.tokens + other.tokens,
            cost=self.cost + other.cost,
        )


def spent_on(used: ModelUsage, turns: int = 0) -> Spent:
    return Spent(turns=turns, tokens=used.input_tokens + used.output_tokens, cost=used.cost)


# What other tasks have spent for a run, under its id. Its own spending is in its checkpoints.
_delegated = Doc("agent.delegated", Spent, history="rewindable")


@frozen(kw_only=True)
class Account:
    """One run's limits, and what it has spent by itself."""

    agent: str
    run_id: str
    conversation_id: str
    max_turns: int | None = None
    budget: Budget = Factory(Budget)
    spent: Spent = Factory(Spent)

    async def total(self, context: Context) -> Spent:
        others = await context.read(_delegated, key=self.run_id, of=self.conversation_id)
        return self.spent + (others or Spent())

    def out_of_turns(self, total: Spent) -> str | None:
        if self.max_turns is None or total.turns < self.max_turns:
            return None
        return f"The run of {self.agent} has reached max_turns={self.max_turns}."

    def over_budget(self, total: Spent, expected: Spent) -> str | None:
        for unit, most, so_far, next in (
            ("US dollars", self.budget.cost, total.cost, expected.cost),
            ("tokens", self.budget.tokens, total.tokens, expected.tokens),
        ):
            if most is not None and so_far + next > most:
                return (
                    f"The run of {self.agent} has spent {so_far} of its budget of {most} {unit},"
                    f" and the next request would take about {next}."
                )
        return None


def record_usage(context: Context, model: str, used: ModelUsage) -> None:
    if used != ModelUsage():
        context.record_usage(
            model, input_tokens=used.input_tokens, output_tokens=used.output_tokens, cost=used.cost
        )


async def charge(
    context: Context,
    tx: Tx,
    model: str,
    used: ModelUsage,
    served: Sequence[Account],
    *,
    turns: int = 0,
) -> None:
    """Add a request to the totals of its conversation, and to those of the runs that it serves."""
    for account in served:
        tally = await tx.doc(_delegated, key=account.run_id, of=account.conversation_id)
        tally.turns, tally.tokens, tally.cost = astuple(tally + spent_on(used, turns))
    if not any(astuple(used)):
        return
    for conversation in {context.conversation_id, *(each.conversation_id for each in served)}:
        totals = await tx.doc(usage, of=conversation)
        before = totals.get(model, ModelUsage())
        totals[model] = ModelUsage(
            **{f.name: getattr(before, f.name) + getattr(used, f.name) for f in fields(ModelUsage)}
        )
