"""The synchronous client. The asynchronous one's tests cover the rules."""

import inspect
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from attrs import frozen
from sqlalchemy import create_engine, make_url, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, scoped_session, sessionmaker

import perdure
from perdure import (
    Context,
    ConversationIdle,
    DefinitionError,
    Doc,
    InvalidValue,
    NotFound,
    Refused,
    Runtime,
    Settings,
    Signal,
    Unavailable,
    durable,
    sync,
    task,
)
from tests.support.programs import run_program, url_with
from tests.support.proxy import Proxy

go = Signal("sync.go", str)
notes = Doc("sync.notes", list[str], initial=list, history="rewindable", fork="as_of")


@frozen
class Echo:
    text: str


@durable("sync.echo")
async def echo(ctx: Context, text: str) -> Echo:
    return Echo(text)


@durable("sync.asking")
async def asking(ctx: Context, text: str) -> Echo:
    return await ctx.call(echo, text + await ctx.receive(go))


@task("sync.responder")
async def responder(rt: Runtime[list[str], str]) -> None:
    await rt.complete(rt.input[0].upper())


@pytest.fixture
def harness(database_url, schema):
    """A synchronous client, with a worker on another thread."""
    settings = Settings(schema=schema, drain=0)
    opening = perdure.Harness.open(database_url, tasks=[echo, asking, responder], settings=settings)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as worker:
        portal.call(worker.resume)
        with sync.Harness.open(database_url, settings=settings) as harness:
            yield harness


@pytest.fixture
def engine(database_url, schema, harness):
    engine = create_engine(make_url(database_url).set(drivername="postgresql+psycopg"))
    with engine.begin() as connection:
        connection.execute(text(f"CREATE TABLE {schema}.orders (id int)"))
    yield engine
    engine.dispose()


def parameters(function):
    found = inspect.signature(function).parameters.values()
    for_workers = ("deps", "middleware")
    return [(each.name, each.kind, each.default) for each in found if each.name not in for_workers]


@pytest.mark.parametrize("name", ["Harness", "Conversation", "TaskHandle", "Submission", "Tx"])
def test_the_whole_client_api_is_there_under_the_same_names(name):
    theirs, ours = getattr(perdure, name), getattr(sync, name)
    methods = {method for method in dir(theirs) if not method.startswith("_")} - {"resume"}
    if name == "Tx":
        methods -= {"append", "create_task", "create_conversation"}  # the very same methods
    for method in methods:
        assert parameters(getattr(ours, method)) == parameters(getattr(theirs, method)), method
        assert not inspect.iscoroutinefunction(getattr(ours, method))


def test_tasks_are_started_signalled_forked_and_compared(harness):
    handle = harness.start(asking, "a", request_id="once")
    with pytest.raises(TimeoutError):
        handle.wait(0)
    assert handle.signal(go, "b") == "delivered"
    assert handle.result() == Echo("ab")
    assert perdure.as_json(handle.info())["outcome"]["result"] == {"text": "ab"}
    assert harness.start(asking, "a", request_id="once").duplicate
    assert harness.task(handle.id).result() == {"text": "ab"}
    assert [call.reused for call in handle.preview_fork(before="sync.echo")] == [False]
    fork = handle.fork(before="sync.echo", input="c")
    assert (fork.result(), fork.inspect().forked_from) == (Echo("cb"), handle.id)
    assert harness.compare(handle.id, fork.id).changed
    assert [info.id for info in harness.tasks(name=asking.name)] == [handle.id, fork.id]
    assert (handle.abort(), handle.history()[-1].type) == ("terminal", "outcome")
    threads = []
    report = harness.prune(0, on_progress=lambda _: threads.append(threading.current_thread()))
    assert (report.tasks, threads) == (4, [threading.current_thread()])
    with pytest.raises(NotFound):
        handle.info()


def test_a_conversation_answers_is_watched_and_forks_with_its_documents(harness):
    chat = harness.root(responder=responder)
    with chat.watch() as events:
        submission = chat.submit("hello")
        assert submission.wait().answer.data == "HELLO"
        assert next(events).data["data"] == "hello"
    assert (harness.submission(submission.id).abort(), chat.queued()) == ("settled", [])
    with chat.commit() as tx:
        tx.doc(notes).append("first")
        point = tx.append("note", 1)
    with chat.commit() as tx:
        tx.doc(notes).append("second")
        tx.submit("again")
    chat.wait_idle()
    assert [entry.data for entry in chat.entries()] == ["hello", "HELLO", 1, "again", "AGAIN"]
    assert [len(revision.value) for revision in chat.history(notes)] == [1, 2]
    assert chat.fork(point).read(notes) == harness.read(notes, of=chat.id, as_of=point) == ["first"]
    with chat.commit() as tx:
        assert tx.rewind(notes, point) == ["first"]


def test_a_block_that_raises_stores_nothing_and_cannot_wait_for_itself(harness):
    chat = harness.root(responder=responder)

    def edit_and(then):
        with chat.commit() as tx:
            tx.doc(notes).append("lost")
            then(tx)

    with pytest.raises(Refused, match="inside a commit block"):
        edit_and(lambda tx: chat.submit("hello"))
    with pytest.raises(Refused, match=r"commit\(connection="):
        edit_and(lambda tx: tx.connection())
    assert chat.read(notes) is None
    assert chat.submit("hello").wait().status == "done"


@pytest.mark.parametrize("kind", ["connection", "session", "scoped session"])
@pytest.mark.parametrize("commits", [True, False])
def test_a_callers_transaction_decides_for_all_that_joined_it(
    harness, engine, schema, kind, commits
):
    chat = harness.root(responder=responder)
    openers = {"connection": engine.connect, "session": lambda: Session(engine)}
    host = openers.get(kind, lambda: scoped_session(sessionmaker(engine)))()
    host.execute(text(f"INSERT INTO {schema}.orders VALUES (1)"))
    handle = harness.start(echo, "a", request_id="order 1", connection=host)
    with pytest.raises(ConversationIdle):
        chat.submit("refused", when_idle="reject", connection=host)
    chat.submit("hello", connection=host)
    assert handle.signal(go, "unused", connection=host) == "delivered"
    with chat.commit(connection=host) as tx:
        tx.doc(notes).append("noted")
        tx.connection().execute(text(f"INSERT INTO {schema}.orders VALUES (2)"))
        with pytest.raises(Refused, match="in use by a commit block"):
            harness.start(echo, "b", connection=host)
    assert list(harness.tasks()) == []
    (host.commit if commits else host.rollback)()

    assert host.scalar(text(f"SELECT count(*) FROM {schema}.orders")) == (2 if commits else 0)
    host.close()
    assert chat.read(notes) == (["noted"] if commits else None)
    if commits:
        assert handle.result() == Echo("a")
    else:
        assert list(harness.tasks()) == []


def test_threads_share_a_harness_and_wait_for_each_others_transactions(harness, engine):
    chat = harness.root(responder=responder)

    def work(number):
        with engine.begin() as connection, chat.commit(connection=connection) as tx:
            tx.doc(notes).append(str(number))
        with chat.commit() as tx:
            tx.doc(notes).append(str(number))
        return harness.start(echo, str(number % 10), request_id=str(number % 10)).result().text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [str(number % 10) for number in range(40)]
    assert sorted(map(int, chat.read(notes))) == sorted([*range(40)] * 2)
    assert len(list(harness.tasks())) == 10


def test_closing_releases_a_thread_that_waits(harness):
    with ThreadPoolExecutor(1) as pool, harness.root().watch() as events:
        waiting = pool.submit(next, events)
        harness.close()
        with pytest.raises(Unavailable):
            waiting.result()
    with pytest.raises(Unavailable, match="closed"):
        harness.root()


def test_closing_in_mid_block_leaves_nothing_in_the_callers_transaction(harness, engine, schema):
    def submit_and_close(chat):
        with chat.commit(connection=connection) as tx:
            tx.submit("first")
            harness.close()

    with engine.begin() as connection:
        with pytest.raises(Unavailable):
            submit_and_close(harness.root(responder=responder))
        assert connection.scalar(text(f"SELECT count(*) FROM {schema}.submissions")) == 0
        with pytest.raises(DBAPIError, match="does not exist"):
            connection.execute(text("RELEASE SAVEPOINT perdure"))


def test_raising_in_on_progress_stops_pruning(harness, monkeypatch):
    monkeypatch.setattr("perdure.retention.pruning._ROWS_PER_BATCH", 0)
    for _ in range(3):
        harness.conversation()
    with pytest.raises(ZeroDivisionError):
        harness.prune(0, on_progress=lambda _: 1 / 0)
    assert harness.prune(0).conversations == 2


async def test_the_wrong_kind_of_connection_is_pointed_to_the_right_client(
    harness, engine, open_client
):
    with pytest.raises(InvalidValue, match="Connection or Session"):
        harness.start(echo, "a", connection=engine)
    with engine.connect() as connection, pytest.raises(InvalidValue, match=r"perdure\.sync"):
        await (await open_client()).start(echo, "a", connection=connection)


def test_a_failure_to_open_comes_out_as_itself():
    with pytest.raises(DefinitionError, match="postgresql://"):
        sync.Harness.open("mysql://nowhere")


FORKING_SERVER = """
import os, signal, sys, threading, warnings
from perdure import Settings
from perdure.sync import Harness
from tests.client.test_sync import Echo, asking, echo, go, responder

warnings.simplefilter("ignore", DeprecationWarning)  # of fork() in a process with threads
harness = Harness.open(sys.argv[1], settings=Settings(schema=sys.argv[2]))
chat, early = harness.conversation("chat", responder=responder), harness.start(echo, "early")
assert early.result() == Echo("early")
children = []
for number in range(3):
    if (child := os.fork()) == 0:
        if number:  # one child never uses it
            assert early.result() == Echo("early")
            assert chat.submit(f"child {number}").wait().status == "done"
        sys.exit()
    children.append(child)
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]

waiting = harness.start(asking, "a")
try:
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    waiting.wait()
except KeyboardInterrupt:
    waiting.signal(go, "b")
print(waiting.result().text, sorted(e.data for e in chat.entries() if e.kind == "answer"))
"""


def test_a_harness_and_its_handles_outlive_a_fork_and_a_ctrl_c(harness, database_url, schema):
    command = [sys.executable, "-c", FORKING_SERVER, database_url, schema]
    finished = run_program(*command, cwd=Path(__file__).parents[2])
    assert (finished.stdout, finished.stderr) == ("ab ['CHILD 1', 'CHILD 2']\n", "")


LATE_THREAD = """
import sys, threading
from perdure import Settings
from perdure.sync import Harness

harness = Harness.open(sys.argv[1], settings=Settings(schema=sys.argv[2]))

def work():
    threading.main_thread().join()
    print(harness.conversation("needs a new connection").name)

threading.Thread(target=work).start()
"""


def test_a_thread_can_connect_by_name_after_the_main_one_has_returned(database_url, schema):
    with Proxy(database_url) as proxy:
        url = url_with(proxy.url, host="localhost")
        finished = run_program(sys.executable, "-c", LATE_THREAD, url, schema, cwd=".")
    assert (finished.stdout, finished.stderr) == ("needs a new connection\n", "")


def test_a_function_of_the_asynchronous_harness_can_be_run(harness):
    handle = harness.start(asking, "a")

    async def name_of_it(asynchronous):
        return (await (await asynchronous.task(handle.id)).info()).name

    assert harness.run(name_of_it) == asking.name
