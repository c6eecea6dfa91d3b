"""What an agent is set up with, and what one conversation changes of that."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from attrs import define, evolve, field, fields, frozen

from perdure import Context, DefinitionError, Doc, Retry
from perdure.agent._hooks import Hooks, call_hook
from perdure.agent._model import Model
from perdure.agent._output import OutputType
from perdure.agent._providers import resolve_model
from perdure.agent._spending import Budget
from perdure.agent._tools import RunnableTool

if TYPE_CHECKING:
    from perdure.agent._toolsets import Toolsets

Instructions: TypeAlias = str | Callable[[Context], str | Awaitable[str]]


def check_count(value: object, what: str, *, least: int) -> None:
    if type(value) is not int or value < least:
        raise DefinitionError(f"{what} is {value!r}. Give a whole number of at least {least}.")


@frozen(kw_only=True)
class Compaction:
    """When older messages are replaced by a summary, and how much stays as it is."""

    enabled: bool = True
    reserve_tokens: int = 16384
    keep_recent_tokens: int = 20000
    background_tokens: int = 32768

    def __attrs_post_init__(self) -> None:
        for count in fields(Compaction)[1:]:
            least = 2 if count.name == "reserve_tokens" else 0
            check_count(getattr(self, count.name), f"Compaction's `{count.name}`", least=least)


def _check_window(overrides: object, attribute: object, window: int | None) -> None:
    if window is not None:
        check_count(window, "The `context_window` of a conversation", least=1)


@define(kw_only=True)
class Overrides:
    """What one conversation changes about its agent. None leaves the agent's own."""

    model: str | None = None  # such as "anthropic:NAME", or the name of one in `other_models`
    context_window: int | None = field(default=None, validator=_check_window)
    instructions: str | None = None
    tools: list[str] | None = None  # the names of those of the agent's tools that are offered
    compaction: Compaction | None = None
    repeat_effects: bool | None = None  # in a fork, whether unsafe tools run again unasked


overrides = Doc("agent.overrides", Overrides, history="rewindable", fork="as_of")


@frozen(kw_only=True)
class Configuration:
    model: Model
    other_models: Sequence[Model]
    context_window: int | None
    instructions: Instructions
    tools: Mapping[str, RunnableTool]
    toolsets: "Toolsets | None"
    offered: Sequence[str] | None = None  # the names of the tools, if not all are
    output: OutputType[Any] | None
    compaction: Compaction
    retry: Retry
    max_turns: int | None
    budget: Budget
    hooks: Hooks

    async def of_conversation(self, context: Context) -> "Configuration":
        """Raises DefinitionError if the conversation names a model that cannot be used."""
        own = await context.read(overrides) or Overrides()
        model = self.model_named(own.model or self.model.name)
        window = self.context_window if model is self.model else model.context_window
        window = own.context_window or window
        return evolve(
            self,
            model=model,
            context_window=window,
            instructions=self.instructions if own.instructions is None else own.instructions,
            offered=own.tools,
            compaction=_fitted(own.compaction or self.compaction, window),
        )

    def model_named(self, name: str) -> Model:
        listed = (model for model in (self.model, *self.other_models) if model.name == name)
        return next(listed, None) or resolve_model(name)

    async def offer(self, context: Context) -> tuple[dict[str, RunnableTool], list[str]]:
        """The tools that are on offer now, and what the model is to be told of their toolsets."""
        listed, notes = await self.toolsets.offer(context) if self.toolsets else ({}, [])
        tools = {**self.tools, **{name: t for name, t in listed.items() if name not in self.tools}}
        names = tools if self.offered is None else self.offered
        return {name: tool for name, tool in tools.items() if name in names}, notes

    async def tool_named(self, context: Context, name: str) -> RunnableTool | None:
        return self.tools.get(name) or (await self.offer(context))[0].get(name)

    async def instructions_for(self, context: Context) -> str:
        if isinstance(self.instructions, str):
            return self.instructions
        return await call_hook("instructions", self.instructions, str, context) or ""


def _fitted(compaction: Compaction, window: int | None) -> Compaction:
    """Cuts down settings under which no summary could bring the context below the reserve."""
    needed = compaction.reserve_tokens
    if compaction == Compaction(enabled=compaction.enabled):  # those that were chosen are respected
        needed += compaction.keep_recent_tokens
    if window is None or needed < window:
        return compaction
    quarter = max(window // 4, 2)
    return evolve(
        compaction,
        reserve_tokens=min(compaction.reserve_tokens, quarter),
        keep_recent_tokens=min(compaction.keep_recent_tokens, quarter),
        background_tokens=min(compaction.background_tokens, quarter),
    )
