"""The least that a durable step can cost: one bare UPDATE, committed."""

import psycopg

from benchmarks.trial import PAYLOAD, check


async def updates(trial):
    async with await psycopg.AsyncConnection.connect(trial.url, autocommit=True) as connection:
        await connection.execute("CREATE TABLE steps (id int PRIMARY KEY, step int, payload text)")
        await connection.execute("INSERT INTO steps VALUES (1, 0, '')")

        async def run(steps):
            for _ in range(steps):
                await connection.execute(
                    "UPDATE steps SET step = step + 1, payload = %s WHERE id = 1", [PAYLOAD]
                )

        figures = await trial.rate(run)
    check(trial.ask("SELECT step FROM steps"), trial.warm_up_size + trial.size)
    return figures
