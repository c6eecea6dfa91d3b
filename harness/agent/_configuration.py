"""What an agent is set up with, and what one conversation changes of that."""

from collections.abc import Mapping, Sequence

from attrs import define, evolve, field, fields, frozen

from perdure import Context, DefinitionError, Doc, Retry
from perdure.agent._hooks import Hooks
from perdure.agent._model import Model
from perdure.agent._providers import resolve_model
from perdure.agent._tools import FunctionTool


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


overrides = Doc("agent.overrides", Overrides, history="rewindable", fork="as_of")


@frozen(kw_only=True)
class Configuration:
    model: Model
    other_models: Sequence[Model]
    context_window: int | None
    instructions: str
    tools: Mapping[str, FunctionTool]
    compaction: Compaction
    retry: Retry
    max_turns: int | None
    hooks: Hooks

    async def of_conversation(self, context: Context) -> "Configuration":
        """Raises DefinitionError if the conversation names a model that cannot be used."""
        own = await context.read(overrides) or Overrides()
        model, window = self.model, self.context_window
        if own.model not in (None, model.name):
            named = (other for other in self.other_models if other.name == own.model)
            model = next(named, None) or resolve_model(str(own.model))
            window = model.context_window
        window = own.context_window or window
        return evolve(
            self,
            model=model,
            context_window=window,
            instructions=self.instructions if own.instructions is None else own.instructions,
            tools=self._offered(own),
            compaction=_fitted(own.compaction or self.compaction, window),
        )

    async def tools_of_conversation(self, context: Context) -> Mapping[str, FunctionTool]:
        return self._offered(await context.read(overrides) or Overrides())

    def _offered(self, own: Overrides) -> Mapping[str, FunctionTool]:
        names = self.tools if own.tools is None else own.tools
        return {name: tool for name, tool in self.tools.items() if name in names}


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
