"""The tasks and documents that the API is tried on."""

from attrs import frozen

from perdure import Context, Doc, Runtime, Signal, durable, task
from tests.cli.helpers import charge, letter, order, pay, price, quote

GO = Signal("go", int)
NOTES = Doc("notes", dict, version=3, history="rewindable", fork="as_of")
LATEST = Doc("latest", dict)
PRICES = Doc("shop/prices", dict, scope="global", history="rewindable")
SCRATCH = Doc("scratch", dict, scope="task", history="rewindable")


@frozen
class Receipt:
    cents: int


@task("echo")
async def echo(rt: Runtime) -> None:
    await rt.complete(rt.input[0])


@durable("gate")
async def gate(ctx: Context, _: None) -> Receipt:
    return Receipt(await ctx.receive(GO))


@task("scribble")
async def scribble(rt: Runtime) -> None:
    async with rt.commit() as tx:
        (await tx.doc(SCRATCH))["n"] = 1
        tx.sleep(signals=[GO.key()], then=finish())


@scribble.phase
async def finish(rt: Runtime) -> None:
    await rt.complete(None)


TASKS = [price, quote, letter, order, charge, pay, echo, gate, scribble]


async def write(conversation, doc, key=None, **fields):
    """Returns the id of an entry that is stored with the change."""
    async with conversation.commit() as tx:
        (await tx.doc(doc, key=key)).update(fields)
        return tx.append("note", fields)
