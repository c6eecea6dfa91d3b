"""Random orders, given to the model and the real system alike.

$PERDURE_MODEL_EXAMPLES makes the run longer, and $PERDURE_MODEL_SEED makes it another one.
A failure prints its orders as calls of `Lockstep.do`, and then what differs.
"""

import itertools
import os
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.model.documents import CONVERSATION_KINDS
from tests.model.lockstep import Lockstep

EXAMPLES = int(os.environ.get("PERDURE_MODEL_EXAMPLES", "10"))
SEED = int(os.environ.get("PERDURE_MODEL_SEED", "0"))
STEPS = 70
MOST_CONVERSATIONS = 5

MODES = ["one_at_a_time", "all"]
SIGNAL_KEYS = ["a", "b", "c"]
REQUEST_IDS = [None, None, None, "r1", "r2"]
AN_HOUR = 3600

# Hypothesis gives its rules equal chances and switches some off for a whole example. Deep trees
# and long queues need many different moves in one example, so one rule draws them by weight.
MOVES = {
    "start": 3,
    "branch_out": 8,
    "step": 8,
    "finish": 10,
    "fail": 3,
    "offer_memo": 1,
    "signal": 5,
    "abort_task": 3,
    "abort_conversation": 1,
    "submit": 10,
    "send": 3,
    "boundary": 5,
    "abort_submission": 2,
    "edit": 6,
    "fork": 2,
    "read_as_of": 3,
    "read_history": 2,
    "crash": 1,
    "close": 1,
    "reopen": 20,
    "reopen_client": 1,
}


class Impossible(Exception):
    """The move has nothing to act on."""


class Machine(RuleBasedStateMachine):
    def __init__(self, url):
        super().__init__()
        self.url = url
        self.pair = None
        self.numbers = itertools.count(1)

    @initialize(random=st.randoms(use_true_random=True))
    def begin(self, random):
        self.random = random
        self.pair = Lockstep(
            self.url,
            steering_mode=self.pick(MODES),
            follow_up_mode=self.pick(MODES),
            after_failed_run=self.pick(["continue", "withdraw"]),
        )
        self.do = self.pair.do
        self.pair.begin()

    @rule()
    def move(self):
        while True:
            (name,) = self.random.choices(list(MOVES), list(MOVES.values()))
            try:
                return getattr(self, name)()
            except Impossible:
                continue

    def teardown(self):
        if self.pair:
            self.pair.close()

    @property
    def world(self):
        return self.pair.world

    def require(self, condition):
        if not condition:
            raise Impossible

    def pick(self, options):
        options = list(options)
        self.require(options)
        return self.random.choice(options)

    def some(self, options, most):
        return self.random.sample(options, self.random.randint(0, min(most, len(options))))

    def chance(self, probability):
        return self.random.random() < probability

    def mostly(self, options, is_interesting):
        interesting = [each for each in options if is_interesting(each)]
        return self.pick(interesting if interesting and self.chance(0.8) else options)

    def new_name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def conversation(self, is_interesting=lambda _: True):
        return self.mostly(self.world.conversations.values(), is_interesting)

    def task(self, is_interesting):
        return self.mostly(self.world.tasks.values(), is_interesting)

    def actor(self, is_interesting=lambda _: True):
        return self.mostly(
            [task for task in self.world.tasks.values() if task.code], is_interesting
        )

    def address(self, conversation, task=None):
        kind = self.pick(["as_of", "as_of", "current", "initial", "global", "task"])
        if kind == "task" and task:
            return ("task", None, task.name)
        if kind in CONVERSATION_KINDS:
            return (kind, self.pick([None, None, "key"]), conversation.name)
        return ("global", None, None)

    def write(self, conversation, task):
        address = self.address(conversation, task)
        revisions = self.world.histories.get(address)
        match self.pick(["append", "edit"] * 3 + ["open", "retire", "rewind", "other"]):
            case "append":
                return ("append", self.new_name("e"))
            case "open":
                return ("edit", address, [])
            case "retire":
                return ("retire", address)
            case "rewind" if revisions and address[0] != "task":
                return ("rewind", address, self.pick(range(len(revisions))))
            case "other":
                return self.write_beyond_documents(conversation)
        return ("edit", address, [self.new_name("v")])

    def write_beyond_documents(self, conversation):
        match self.pick(["task", "signal", "submit", "summary"]):
            case "task":
                return ("task", self.new_name("t"), self.chance(0.3))
            case "signal":
                return ("signal", *self.delivery())
            case "submit":
                return ("submit", self.new_name("s"), self.pick(["follow_up", "steer"]))
        return ("summary", self.new_name("s"), self.pick(range(len(conversation.transcript))))

    def writes(self, conversation, task, count):
        return [self.write(conversation, task) for _ in range(count)]

    def or_rolled_back(self, writes):
        return [*writes, ("roll_back",)] if self.chance(0.07) else writes

    def commit_as(self, task, *last_writes):
        writes = self.writes(task.conversation, task, self.pick([0, 0, 1, 2]))
        self.do("task_commit", task.name, self.or_rolled_back([*writes, *last_writes]))

    def wait(self, task, new_children=()):
        on = [*new_children, *self.some([child.name for child in task.children], 3)]
        if self.chance(0.15 if on else 0.9):
            on += [self.task(lambda each: each.live).name for _ in range(self.pick([1, 2]))]
        self.random.shuffle(on)
        return ("wait", list(dict.fromkeys(on)), self.pick(["all_settled", "fail_fast", "any"]))

    def sleep(self):
        keys = self.some(SIGNAL_KEYS, 3)
        return ("sleep", keys, self.pick([0, AN_HOUR, None] if keys else [0, AN_HOUR]))

    def delivery(self):
        task = self.task(lambda each: each.status == "sleeping")
        return (task.name, self.pick(SIGNAL_KEYS), self.new_name("v"))

    def start(self):
        where = self.conversation(lambda each: each.owner).name
        self.do("start", where, self.new_name("t"), self.chance(0.3), self.pick(REQUEST_IDS))

    def branch_out(self):
        task = self.actor(lambda each: each.code == "phase")
        children = [self.new_name("t") for _ in range(self.pick([1, 2, 2, 3]))]
        writes = [("child", name) for name in children]
        if len(self.world.conversations) < MOST_CONVERSATIONS and self.chance(0.3):
            writes.append(("conversation", self.new_name("c")))
        if self.chance(0.6):
            writes.append(self.wait(task, children))
        elif self.chance(0.3):
            writes.append(self.pick([("complete",), ("fail", None)]))
        self.commit_as(task, *writes)

    def step(self):
        task = self.actor(lambda each: each.code == "phase")
        next_states = [[], [self.wait(task)], [self.sleep()], [self.sleep()]]
        if task.code == "phase":
            next_states.append([("checkpoint",)])
        self.commit_as(task, *self.pick(next_states))

    def finish(self):
        task = self.actor(lambda each: each.marked or each.owner or each is each.conversation.run)
        if task.code == "handler" and self.chance(0.8):
            self.do("leave", task.name, "return")
        else:
            self.commit_as(task, ("complete",))

    def fail(self):
        task = self.actor()
        if self.chance(0.5):
            self.do("leave", task.name, self.pick(["raise", "return"]))
        else:
            is_run = task is task.conversation.run
            self.commit_as(task, ("fail", self.pick([None, "gave_up"]) if is_run else None))

    def offer_memo(self):
        self.do("offer_memo", self.actor(lambda each: each.memo).name, self.new_name("v"))

    def signal(self):
        self.do("signal", *self.delivery())

    def abort_task(self):
        task = self.task(lambda each: each.live and (each.children or each.conversations))
        self.do("abort_task", task.name)

    def abort_conversation(self):
        order = ("abort_conversation", self.conversation().name, self.chance(0.3))
        # The call blocks, so only its return or its effect can show that it has been stored.
        trial = deepcopy(self.pair.model)
        trial.obey(*order)
        returns = not trial.world.aborts.pop()
        self.require(returns or trial.view() != self.pair.model.view())
        self.do(*order)

    def submit(self):
        options = {
            "request_id": self.pick(REQUEST_IDS),
            "when_busy": self.pick(["follow_up", "steer"] * 4 + ["reject"]),
            "when_idle": self.pick(["start"] * 8 + ["reject"]),
            "on_mismatch": self.pick(["return", "raise"]),
        }
        name = self.new_name("s")
        content = self.pick(["x", "y"]) if options["request_id"] else name
        where = self.conversation(lambda each: each.run or each.owner).name
        self.do("submit", where, name, content, options)

    def send(self):
        kind = self.pick(["note", "note", "reset", "proceed"])
        self.do("send", self.conversation().name, self.new_name("s"), kind, self.pick(REQUEST_IDS))

    def boundary(self):
        runs = [each.run for each in self.world.conversations.values() if each.run]
        run = self.mostly(
            [run for run in runs if run.code == "phase"], lambda run: run.conversation.queue
        )
        self.do("task_commit", run.name, self.or_rolled_back([("boundary",)]))

    def abort_submission(self):
        submissions = self.world.submissions.values()
        self.do("abort_submission", self.mostly(submissions, lambda s: s.status == "queued").name)

    def edit(self):
        conversation = self.conversation()
        writes = self.writes(conversation, None, self.pick([1, 2, 3, 4]))
        self.do("host_commit", conversation.name, self.or_rolled_back(writes))

    def point(self):
        conversation = self.conversation()
        return conversation.name, self.pick(range(len(conversation.transcript)))

    def fork(self):
        self.require(len(self.world.conversations) < MOST_CONVERSATIONS)
        self.do("fork", *self.point(), self.new_name("c"))

    def read_as_of(self):
        where, position = self.point()
        kind, key, _ = self.pick(a for a in self.world.histories if a[0] in CONVERSATION_KINDS)
        self.do("read_as_of", where, kind, key, position)

    def read_history(self):
        self.do("read_history", self.pick(a for a in self.world.histories if a[0] != "task"))

    def crash(self):
        self.require(self.world.has_worker)
        # After a second crash the suspects take turns, in an order that the rules leave open.
        self.require(sum(task.live and task.restarts > 0 for task in self.world.tasks.values()) < 2)
        self.do("crash_worker")

    def close(self):
        self.require(self.world.has_worker)
        self.do("close_worker")

    def reopen(self):
        self.require(not self.world.has_worker)
        self.do("open_worker")

    def reopen_client(self):
        self.do("reopen_client")


@pytest.mark.timeout(240 + 60 * EXAMPLES)
def test_the_system_does_what_the_model_does(database_url):
    run_state_machine_as_test(
        seed(SEED)(lambda: Machine(database_url)),
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=STEPS,
            derandomize=False,
            database=None,
            # Each try at shrinking would sit out the wait for the two sides to agree.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
