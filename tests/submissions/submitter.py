"""A process that both answers a conversation and submits to it, and counts in its document."""

import asyncio
import sys

from perdure import Harness, Runtime, Settings, task
from tests.documents.helpers import counter


@task("test.echo")
async def echo(rt: Runtime[list[str], list[str]]):
    async with rt.commit() as tx:
        tx.append("working", rt.input)
    await rt.complete(rt.input)


async def main(url, schema, *request_ids):
    async with Harness.open(url, tasks=[echo], settings=Settings(schema=schema)) as harness:
        await harness.resume()
        root = await harness.root(responder=echo)
        print("ready")
        await asyncio.to_thread(input)
        for _ in range(3):
            async with root.commit() as tx:
                (await tx.doc(counter)).n += 1
        submissions = [await root.submit(id, request_id=id) for id in request_ids]
        for submission in submissions:
            info = await submission.wait()
            print("answered", info.request_id, info.id, submission.duplicate, *info.answer.data)
        await asyncio.Event().wait()  # it may yet have to run the others' inputs


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
