"""What a host gives the code of its tasks: deps and middleware."""

from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar

import pytest

from perdure import Context, DefinitionError, Retry, durable, transaction

tenant = ContextVar("tenant", default=None)


@transaction("deps.in_commit")
async def in_commit(tx, _: None) -> str:
    return Context.current().deps


@durable("deps.everywhere")
async def everywhere(ctx, _: None) -> list[str]:
    in_thread = await ctx.step(lambda: Context.current().deps, name="look")
    return [ctx.deps, in_thread, await ctx.call(in_commit, None)]


@durable("deps.tenant")
def read_tenant(ctx, _: None) -> str | None:
    return tenant.get()


@durable("deps.broken", retry=Retry(2, delay=0))
async def broken(ctx, _: None) -> None:
    raise KeyError(ctx.attempt)


async def test_functions_steps_and_transactions_get_the_deps(perdure_harness):
    async with perdure_harness(tasks=[everywhere, in_commit], deps="bank") as harness:
        assert await (await harness.start(everywhere, None)).result() == ["bank"] * 3


async def test_a_middleware_sets_a_variable_that_code_in_a_thread_sees(perdure_harness):
    @contextmanager
    def set_tenant(ctx):
        token = tenant.set(ctx.labels["tenant"])
        yield
        tenant.reset(token)

    async with perdure_harness(tasks=[read_tenant], middleware=[set_tenant]) as harness:
        handle = await harness.start(read_tenant, None, labels={"tenant": "acme"})

        assert await handle.result() == "acme"


async def test_middleware_sees_the_error_of_each_attempt_innermost_first(perdure_harness):
    seen = []

    def noting(place):
        @asynccontextmanager
        async def note(ctx):
            try:
                yield
            except KeyError as error:
                seen.append((place, ctx.task_name, *error.args))
                raise

        return note

    middleware = [noting("outer"), noting("inner")]
    async with perdure_harness(tasks=[broken], middleware=middleware) as harness:
        await (await harness.start(broken, None)).wait()

    assert seen == [(place, broken.name, n) for n in (1, 2) for place in ("inner", "outer")]


async def test_a_middleware_cannot_suppress_an_error(perdure_harness):
    async with perdure_harness(
        tasks=[broken], middleware=[lambda _: suppress(KeyError)]
    ) as harness:
        outcome = await (await harness.start(broken, None)).wait()

    assert (outcome.status, outcome.error_type) == ("faulted", "KeyError")


@pytest.mark.parametrize("middleware", [print, ["sentry"]])
async def test_what_is_not_a_list_of_functions_is_refused(perdure_harness, middleware):
    with pytest.raises(DefinitionError, match="@contextmanager"):
        async with perdure_harness(middleware=middleware):
            pass
