"""A function that runs any program of ordinary asyncio, and tells a witness what it does.

Each call gets all that its run has seen so far as its input. So if a rerun sees anything in
another order, a call that was made has an input that the last run would not have given it.
"""

import asyncio
import random
from contextlib import suppress

import anyio
from attrs import define

from perdure import Doc, Fail, Signal, TaskError, durable, transaction

poke = Signal("program.poke", int)
TIMEOUTS = ["timeout", "wait_for", "wait", "anyio"]
GROUPS = ["gather", "as_completed", "task_group", "anyio_group", "race"]


@define
class Counter:
    count: int = 0


counter = Doc("program.counter", Counter)


class Witness:
    """The outside world. A process that runs programs sets `tell`."""

    @staticmethod
    def tell(run, what, path, seen):
        raise NotImplementedError


async def act(run, path, seen, seconds, fails):
    Witness.tell(run, "effect", path, seen)
    await asyncio.sleep(seconds * random.uniform(0, 2))  # so that each run has another winner
    if fails:
        raise Fail(path)


@durable("program.effect")
async def effect(ctx, input):
    await act(*input)


@transaction("program.bump")
async def bump(tx, _):
    (await tx.doc(counter)).count += 1


class Run:
    def __init__(self, ctx, id):
        self.ctx, self.id, self.seen, self.made = ctx, id, [], {}

    def input(self, path, seconds, fails):
        self.made[path] = list(self.seen)
        return [self.id, path, list(self.seen), seconds, fails]

    async def do(self, node, path):
        await getattr(self, node[0])(path, *node[1:])

    async def call(self, path, seconds, fails):
        await self.ctx.call(effect, self.input(path, seconds, fails), key=path)

    async def step(self, path, seconds, fails):
        await self.ctx.step(act, *self.input(path, seconds, fails), key=path)

    async def map(self, path, seconds, fails):
        inputs = [self.input(f"{path}-{n}", seconds, fails and n == 1) for n in range(3)]
        await self.ctx.map(effect, inputs, key=lambda input: input[1], concurrency=2)

    async def delay(self, path, seconds):
        await self.ctx.delay(seconds, key=path)

    async def signal(self, path, seconds):
        try:
            self.seen.append([path, await self.ctx.receive(poke, key=path, timeout=seconds)])
        except TimeoutError:
            self.seen.append([path, None])

    async def read(self, path):
        found = await self.ctx.read(counter)
        self.seen.append([path, found and found.count])
        await self.ctx.call(bump, None, key=path)

    async def sequence(self, path, nodes):
        for number, node in enumerate(nodes):
            await self.do(node, f"{path}.{number}")

    async def finally_(self, path, node):
        try:
            await self.do(node, f"{path}.0")
        finally:
            with anyio.CancelScope(shield=True):
                await self.call(path, 0, fails=False)

    async def caught(self, path, node):
        try:
            await self.do(node, f"{path}.0")
        except* TaskError:
            self.seen.append([path, "failed"])

    async def within(self, path, kind, seconds, node):
        body, late = self.do(node, f"{path}.0"), True
        if kind == "anyio":
            with anyio.move_on_after(seconds):
                late = await body
        elif kind == "wait":
            late = await self.first_of([body], seconds) is None
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds if kind == "timeout" else None):
                    late = await asyncio.wait_for(body, seconds if kind == "wait_for" else None)
        self.seen.append([path, "late" if late else "in time"])

    async def first_of(self, bodies, seconds=None):
        tasks = [asyncio.create_task(body) for body in bodies]
        try:
            await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            return next((n for n, task in enumerate(tasks) if task.done()), None)
        finally:
            await self.stop(tasks)

    async def stop(self, tasks):
        for task in tasks:
            task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(*tasks, return_exceptions=True)

    async def group(self, path, kind, nodes):
        async def branch(number):
            await self.do(nodes[number], f"{path}.{number}")
            self.seen.append([path, number])

        numbers = range(len(nodes))
        if kind == "race":
            self.seen.append([path, "won", await self.first_of(map(branch, numbers))])
        elif kind == "task_group":
            async with asyncio.TaskGroup() as group:
                for number in numbers:
                    group.create_task(branch(number))
        elif kind == "anyio_group":
            async with anyio.create_task_group() as group:
                for number in numbers:
                    group.start_soon(branch, number)
        else:
            tasks = [asyncio.create_task(branch(number)) for number in numbers]
            try:
                for each in (
                    asyncio.as_completed(tasks) if kind != "gather" else [asyncio.gather(*tasks)]
                ):
                    await each
            finally:
                await self.stop(tasks)


async def run_program(ctx, input):
    run = Run(ctx, input["id"])
    try:
        await run.caught("p", input["program"])
        await run.call("end", 0, fails=False)
        return run.made
    finally:
        Witness.tell(run.id, "made", "", run.made)


program = durable("program")(run_program)
abortable = durable("program.abortable")(run_program)


@abortable.on_abort
async def handler(rt):
    Witness.tell(rt.input["id"], "handler", "", [])


TASKS = [program, abortable, effect, bump]


def signal_keys(node, path="p.0"):
    if node[0] == "signal":
        return [path]
    nodes = node[-1] if node[0] in ("sequence", "group") else [node[-1]] * (node[0] in NESTING)
    return [key for n, inner in enumerate(nodes) for key in signal_keys(inner, f"{path}.{n}")]


NESTING = ("finally_", "caught", "within")


def stray_effects(told, made):
    """The effects that the last run, which made these calls, would not have had."""
    return [
        (path, seen) for what, path, seen in told if what == "effect" and made.get(path) != seen
    ]
