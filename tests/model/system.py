"""The real system's side of each order, and what it shows through the public API."""

import asyncio
import multiprocessing
import signal
from collections import Counter
from contextlib import AsyncExitStack

from perdure import Harness, PerdureError
from tests.model import puppets
from tests.model.puppets import DOCS, NUDGE, RollBack, apply, checkpoint_number, locate

PATIENCE = 15

# Forking from a process that has done the imports makes a new worker cheap.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["pytest", puppets.__name__])


class System:
    def __init__(self, url, settings):
        self.url, self.settings = url, settings
        self.client = AsyncExitStack()
        self.harness = self.worker = self.pipe = None
        self.ids = {}
        self.entry_ids = {}
        self.aborts = []

    async def obey(self, order, *arguments):
        try:
            return await getattr(self, order)(*arguments)
        except (PerdureError, RollBack) as error:
            return type(error).__name__

    def name_of(self, id):
        return next((name for name, known in self.ids.items() if known == id), id)

    def register(self, handle, name):
        """The name of what the handle is for: an older one if it is a repeat."""
        if not handle.duplicate:
            self.ids[name] = str(handle.id)
        return self.name_of(handle.id)

    async def conversation(self, name):
        return await self.harness.conversation(id=self.ids[name])

    async def ask_worker(self, message):
        self.pipe.send(message)
        assert await asyncio.to_thread(self.pipe.poll, PATIENCE), f"No reply to {message}."
        return self.pipe.recv()

    async def open_worker(self):
        self.pipe, far_end = processes.Pipe()
        self.worker = processes.Process(
            target=puppets.main, args=(far_end, self.url, self.settings), daemon=True
        )
        self.worker.start()
        far_end.close()
        await self.ask_worker("look")

    async def crash_worker(self):
        self.worker.kill()
        assert self.reap_worker() == -signal.SIGKILL

    async def close_worker(self):
        self.pipe.send("close")
        assert self.reap_worker() == 0

    def reap_worker(self):
        worker, self.worker = self.worker, None
        worker.join(PATIENCE)
        worker.kill()
        self.pipe.close()
        return worker.exitcode

    async def close_client(self):
        for call in self.aborts:
            call.cancel()
        await asyncio.gather(*self.aborts, return_exceptions=True)
        self.aborts.clear()
        await self.client.aclose()

    async def reopen_client(self):
        await self.close_client()
        opening = Harness.open(self.url, settings=self.settings)
        self.harness = await self.client.enter_async_context(opening)

    async def close(self):
        if self.worker:
            self.worker.kill()
            self.reap_worker()
        await self.close_client()

    async def create_conversation(self, name):
        self.ids[name] = (await self.harness.conversation(responder=puppets.responder.name)).id

    async def start(self, where, name, background=False, request_id=None):
        conversation = await self.conversation(where)
        options = {"background": background, "request_id": request_id}
        return self.register(await conversation.start(puppets.puppet, name, **options), name)

    async def signal(self, task, key, value):
        return await (await self.harness.task(self.ids[task])).signal(NUDGE, value, key=key)

    async def abort_task(self, task):
        return await (await self.harness.task(self.ids[task])).abort()

    async def abort_conversation(self, where, background):
        conversation = await self.conversation(where)
        self.aborts.append(asyncio.create_task(conversation.abort(background=background)))

    async def submit(self, where, name, content, options):
        conversation = await self.conversation(where)
        return self.register(await conversation.submit(content, **options), name)

    async def send(self, where, name, kind, request_id=None):
        conversation = await self.conversation(where)
        if kind == "note":
            return self.register(await conversation.write(kind, name, request_id=request_id), name)
        return self.register(await getattr(conversation, kind)(request_id=request_id), name)

    async def abort_submission(self, name):
        return await (await self.harness.submission(self.ids[name])).abort()

    async def fork(self, parent, position, name):
        conversation = await self.conversation(parent)
        self.ids[name] = (await conversation.fork(self.entry_ids[parent][position])).id

    async def read_as_of(self, where, kind, key, position):
        conversation = await self.conversation(where)
        entry = self.entry_ids[where][position]
        return frozen(await conversation.read(DOCS[kind], key=key, as_of=entry))

    async def revisions(self, address):
        return [each async for each in self.harness.history(**locate(address, self.ids))]

    async def read_history(self, address):
        values = []
        for revision in await self.revisions(address):
            value = await self.harness.read(**locate(address, self.ids), as_of=revision)
            assert value == revision.value
            values.append(frozen(value))
        return values

    async def ids_for(self, where, writes):
        """The known ids, and those of the entries and revisions that the writes point at."""
        ids = dict(self.ids)
        for write in writes:
            match write:
                case "summary", _, head:
                    ids["entry", head] = self.entry_ids[where][head]
                case "rewind", address, revision:
                    ids[address, revision] = (await self.revisions(address))[revision].id
        return ids

    def learn(self, ids):
        self.ids |= {name: id for name, id in ids.items() if isinstance(name, str)}

    async def host_commit(self, where, writes):
        ids = await self.ids_for(where, writes)
        async with (await self.conversation(where)).commit() as tx:
            results = [await apply(tx, each, ids) for each in writes]
        self.learn(ids)
        return results

    async def tell(self, task, *order):
        result, ids = await self.ask_worker((self.ids[task], order))
        self.learn(ids)
        return result

    async def task_commit(self, name, writes):
        info = await (await self.harness.task(self.ids[name])).info()
        ids = await self.ids_for(self.name_of(info.conversation_id), writes)
        return await self.tell(name, "commit", name, writes, ids)

    async def offer_memo(self, name, value):
        return await self.tell(name, "memo", value)

    async def leave(self, name, how):
        return await self.tell(name, "leave", how)

    async def task_view(self):
        view, runs = {}, Counter()
        async for info in self.harness.tasks():
            where = self.name_of(info.conversation_id)
            if info.name == puppets.responder.name:
                runs[where] += 1
                self.ids[f"{where}.run{runs[where]}"] = str(info.id)
            if info.outcome:
                state = (info.status, info.outcome.status)
            elif info.abort_requested:
                state = ("marked", checkpoint_number(info.state))
            else:
                state = (info.status if self.worker else "live", checkpoint_number(info.state))
            owner = self.name_of(info.owner_id)
            view["task", self.name_of(info.id)] = (*state, where, owner, info.input)
        return view

    async def worker_view(self):
        on_stage, entrances = await self.ask_worker("look") if self.worker else ({}, {})
        view = {("entrances", self.name_of(id)): count for id, count in entrances.items()}
        for id, sight in on_stage.items():
            match sight:
                case *start, ("tasks", ended):
                    sight = (*start, ("tasks", [self.name_of(each) for each in ended]))
            view["code", self.name_of(id)] = sight
        return view

    async def transcript(self, where):
        entries = [entry async for entry in (await self.conversation(where)).entries()]
        self.entry_ids[where] = [entry.id for entry in entries]
        return [
            (
                self.name_of(entry.conversation_id),
                entry.kind,
                None if entry.kind == "reset" else entry.data,
                self.position(where, entry.head),
            )
            for entry in entries
        ]

    def position(self, where, entry_id):
        known = self.entry_ids[where]
        return known.index(entry_id) if entry_id in known else entry_id

    async def look_up(self, aspect, name):
        match aspect:
            case "transcript":
                return await self.transcript(name)
            case "queue":
                queued = await (await self.conversation(name)).queued()
                return [self.name_of(each.id) for each in queued]
            case "submission":
                info = await (await self.harness.submission(self.ids[name])).info()
                where = self.name_of(info.conversation_id)
                entry = self.position(where, info.entry_id)
                answer = self.position(where, info.answer and info.answer.id)
                return (info.status, entry, answer, info.reason)
            case "document":
                return frozen(await self.harness.read(**locate(name, self.ids)))
            case "abort returned":
                return self.aborts[name].done() and self.aborts[name].result() is None
        return None

    async def view(self, subjects):
        """Every task, all running code, and the other subjects that are asked for."""
        view = await self.task_view() | await self.worker_view()
        return view | {each: await self.look_up(*each) for each in subjects if each not in view}


def frozen(items):
    return None if items is None else tuple(items)
