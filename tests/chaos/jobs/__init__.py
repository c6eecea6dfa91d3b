"""The workload. To add a kind of job, write a module like these and list it in `JOBS`.

    TASKS                    the task definitions that workers need
    LANES                    how many of its orders each client has under way
    plan(random)             one order's terms, as a JSON object
    send(client, order)      carry an order out, and wait for its end
    audit(evidence, orders)  afterwards, yield a sentence for each thing that is wrong

An order may be sent again at any time, by either client, so `send` must be safe to repeat.
"""

from tests.chaos.jobs import (
    checkouts,
    forks,
    functions,
    limited,
    recoveries,
    schedules,
    submissions,
    transfers,
)

JOBS = {
    "checkouts": checkouts,
    "transfers": transfers,
    "submissions": submissions,
    "forks": forks,
    "functions": functions,
    "limited": limited,
    "recoveries": recoveries,
    "schedules": schedules,
}
TASKS = [task for job in JOBS.values() for task in job.TASKS]
