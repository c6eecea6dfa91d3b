"""How many tasks are due and not yet started."""

from attrs import frozen

from perdure.storage.rows.sql import Sql

_BACKLOG = """
WITH clock AS MATERIALIZED (SELECT $schema.now() AS now)
SELECT name, count(*), extract(epoch FROM (TABLE clock) - min(run_at))::float,
    (array_agg(id ORDER BY run_at, ordinal))[1]::text
FROM $schema.tasks WHERE run_at <= (TABLE clock) GROUP BY name ORDER BY min(run_at), name
"""


@frozen(kw_only=True)
class Backlog:
    name: str
    due: int
    oldest_seconds: float  # for which the first of them has been due
    oldest_id: str


def read_backlog(sql: Sql) -> list[Backlog]:
    """By name, the longest overdue first."""
    return [
        Backlog(name=name, due=due, oldest_seconds=seconds, oldest_id=id)
        for name, due, seconds, id in sql.rows(_BACKLOG)
    ]
