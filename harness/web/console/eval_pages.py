"""The evals that have been run, and how each of an eval's forks compares with its source."""

from starlette.responses import Response

from perdure.operations.evals import judge, list_evals, list_pairs
from perdure.operations.forks import read_in_snapshot
from perdure.storage.internals import internals
from perdure.web.console.texts import slice_of
from perdure.web.console.visits import Visit, view

_ROWS = 10  # each reads two whole runs


async def show_evals(visit: Visit) -> Response:
    return visit.page("evals", evals=await internals(visit.harness).read(list_evals))


async def show_eval(visit: Visit) -> Response:
    id, parts = visit.path("id"), internals(visit.harness)
    pairs = await parts.read(lambda sql: list_pairs(sql, id))
    shown, keys = (
        slice_of(pairs, visit.number("page"), size=_ROWS),
        parts.store.settings.secret_keys,
    )
    verdicts = await read_in_snapshot(
        visit.harness, lambda sql: [judge(sql, pair, keys or ()) for pair in shown.rows]
    )
    worse = sum(pair.got_worse for pair in pairs)
    return visit.page("eval", id=id, pairs=shown, verdicts=verdicts, worse=worse)


ROUTES = [view("/evals", show_evals), view("/evals/{id}", show_eval)]
