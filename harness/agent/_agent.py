"""`Agent`, and the tool through which one agent hands work to another."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from attrs import evolve
from typing_extensions import TypeVar

from perdure import DefinitionError, Fail, Failed, Retry, Runtime, Task, TaskError
from perdure.agent._configuration import Compaction, Configuration, Instructions, check_count
from perdure.agent._hooks import Hooks
from perdure.agent._media import with_media_as_json
from perdure.agent._model import Model
from perdure.agent._output import OutputType
from perdure.agent._place import lending_hooks
from perdure.agent._providers import resolve_model
from perdure.agent._run import Run
from perdure.agent._spending import Budget
from perdure.agent._tool_context import ToolContext
from perdure.agent._tools import FunctionTool, RunnableTool, Tool
from perdure.agent._versions import VERSION, as_it_is

if TYPE_CHECKING:
    from perdure.agent._toolsets import Toolsets

R = TypeVar("R", default=str)

_NO_BUDGET = Budget()
_COMPACTION = Compaction()
_RETRY = Retry(4, delay=2)
_NO_HOOKS = Hooks()


class Agent(Task[list[Any], R]):
    """A responder that streams a model, runs the tools that it calls and compacts its context.

    Started or called as an ordinary task, it answers in a conversation of its own, and returns the
    answer. Listing it in `Harness.open(tasks=…)` installs its tools with it.
    """

    compact: Task[str | None, str | None]
    """Start this in a conversation to compact it now. Its input is what to attend to, or None."""

    def __init__(
        self,
        name: str,
        *,
        model: Model | str,
        instructions: Instructions = "",
        tools: Sequence[Tool] = (),
        toolsets: Sequence[object] = (),
        output_type: type[R] | Any = str,
        context_window: int | None = None,
        compaction: Compaction = _COMPACTION,
        retry: Retry = _RETRY,
        max_turns: int | None = 100,
        budget: Budget = _NO_BUDGET,
        hooks: Hooks = _NO_HOOKS,
        other_models: Sequence[Model] = (),
    ) -> None:
        """`other_models` are those that a conversation's overrides may choose by name."""
        for option, value, kind in (
            ("instructions", "" if callable(instructions) else instructions, str),
            ("toolsets", toolsets, Sequence),
            ("budget", budget, Budget),
            ("tools", tools, Sequence),
            ("compaction", compaction, Compaction),
            ("retry", retry, Retry),
            ("hooks", hooks, Hooks),
        ):
            if not isinstance(value, kind):
                raise DefinitionError(
                    f"`{option}` of agent {name} is a {type(value).__name__}. Give a"
                    f" {kind.__name__}."
                )
        for option, count in (("context_window", context_window), ("max_turns", max_turns)):
            if count is not None:
                check_count(count, f"`{option}` of agent {name}", least=1)
        model = resolve_model(model)
        context_window = context_window or model.context_window
        if context_window is None and compaction.enabled:
            raise DefinitionError(
                f"Agent {name} cannot tell when to compact, because the context window of"
                f" {model.name} is not known. Check the model's name, or give `context_window=`."
            )
        self._configuration = Configuration(
            model=model,
            other_models=list(map(resolve_model, other_models)),
            context_window=context_window,
            instructions=instructions,
            tools=_by_name(name, tools),
            toolsets=_connected(name, toolsets),
            output=None if output_type is str else OutputType(output_type, name),
            budget=budget,
            compaction=compaction,
            retry=retry,
            max_turns=max_turns,
            hooks=hooks,
        )
        run = Run(name, self._configuration)

        async def start(rt: Runtime[list[Any], Any]) -> None:
            await run.start(rt)

        # A task's stored types are read from this annotation.
        start.__annotations__ = {"rt": Runtime[list[Any], output_type]}  # type: ignore[valid-type]
        super().__init__(name, start, version=VERSION)
        self.migrate(as_it_is)
        self.prepare_input(with_media_as_json)
        run.add_phases(self)
        self.compact = run.compacting.compact
        self.requires = [*self.requires, *(t.agent for t in tools if isinstance(t, _Subagent))]

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        toolsets = self._configuration.toolsets
        with lending_hooks(self.name, self._configuration.hooks):
            async with toolsets.lifespan() if toolsets else nullcontext():
                yield

    def as_tool(self, name: str, description: str, *, timeout: float | None = None) -> Tool:
        """A tool for another agent. Each call gets a new conversation with this one."""
        own, tool = self._configuration, _Subagent(self, name, description, timeout)
        tool.has_effects = bool(own.toolsets) or any(t.has_effects for t in own.tools.values())
        return tool


class _Subagent(FunctionTool):
    def __init__(self, agent: Agent[Any], name: str, description: str, timeout: float | None):
        async def delegate(context: ToolContext, prompt: str) -> object:
            """
            Args:
                prompt: The whole task. Nothing else of this conversation is passed on.
            """
            try:
                return await context.call(agent, [prompt])
            except TaskError as error:
                why = error.outcome.message if isinstance(error.outcome, Failed) else error
                raise Fail(f"{name} did not answer: {why}") from error

        # Safe, because a rerun finds the same call again.
        super().__init__(
            delegate, name=name, replay="safe", sequential=False, keep="head", timeout=timeout
        )
        self.spec = evolve(self.spec, description=description)
        self.agent = agent


def _connected(agent_name: str, toolsets: Sequence[object]) -> "Toolsets | None":
    if not toolsets:
        return None
    from perdure.agent._toolsets import Toolsets  # late, because pydantic-ai is optional

    return Toolsets(agent_name, toolsets)


def _by_name(agent_name: str, tools: Sequence[Tool]) -> dict[str, RunnableTool]:
    by_name: dict[str, RunnableTool] = {}
    for tool in tools:
        if not isinstance(tool, RunnableTool):
            raise DefinitionError(
                f"Agent {agent_name} lists {tool!r}, which is not a tool. Decorate a function with"
                " @tool(), or call as_tool() on an agent."
            )
        if by_name.setdefault(tool.name, tool) is not tool:
            raise DefinitionError(
                f"Agent {agent_name} has two tools named {tool.name}. Give one another `name=`."
            )
    return by_name
