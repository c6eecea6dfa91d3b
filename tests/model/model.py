"""The model's side of each order, and what it expects the real system to show afterwards."""

from copy import deepcopy

from tests.model import documents, inbox, tasks
from tests.model.state import Conversation, Refusal, Submission, World


class Model:
    def __init__(self, **settings):
        self.world = World(**settings)

    def obey(self, order, *arguments):
        before = deepcopy(self.world)
        self.world.commit += 1
        try:
            result = getattr(self, order)(*arguments)
        except Refusal as refusal:
            self.world = before
            return str(refusal)
        self.settle()
        return result

    def settle(self):
        world = self.world
        while ending := [t for t in world.tasks.values() if self.can_end(t)]:
            task = ending[0]
            task.status = "terminal"
            documents.retire_with(world, task)
            if task.conversation.run is task:
                inbox.end_run(world, task.conversation)
        if world.has_worker:
            for task in world.tasks.values():
                tasks.wake_if_due(task)
                tasks.run_if_ready(task)

    def can_end(self, task):
        return task.status == "completing" and not tasks.is_held(task)

    def open_worker(self):
        self.world.has_worker = True
        for task in self.world.tasks.values():
            if task.status == "running":
                task.status, task.restarts = "pending", task.restarts + 1

    def crash_worker(self):
        self.world.has_worker = False
        for task in self.world.tasks.values():
            task.code, task.entrances = None, 0

    def close_worker(self):
        for task in self.world.tasks.values():
            if task.code:
                task.status = "pending"
        self.crash_worker()

    def reopen_client(self):
        self.world.aborts.clear()

    def create_conversation(self, name):
        self.world.conversations[name] = Conversation(name)

    def start(self, where, name, background=False, request_id=None):
        conversation = self.world.conversations[where]
        if first := inbox.repeated(conversation, request_id, "task", name, name):
            return first
        return tasks.create(self.world, name, conversation, name, background=background).name

    def signal(self, task, key, value):
        return tasks.signal(self.world.tasks[task], key, value)

    def abort_task(self, task):
        return tasks.abort(self.world.tasks[task])

    def abort_conversation(self, where, background):
        tasks.abort_conversation(self.world, self.world.conversations[where], background)

    def submit(self, where, name, content, options):
        conversation = self.world.conversations[where]
        request_id, on_mismatch = options.get("request_id"), options.get("on_mismatch")
        if first := inbox.repeated(conversation, request_id, "input", content, name, on_mismatch):
            return first
        if conversation.run and options.get("when_busy") == "reject":
            raise Refusal("ConversationBusy")
        if not conversation.run and options.get("when_idle") == "reject":
            raise Refusal("ConversationIdle")
        kind = "steer" if options.get("when_busy") == "steer" else "follow_up"
        inbox.submit(self.world, conversation, Submission(name, kind, content))
        return name

    def send(self, where, name, kind, request_id=None):
        """A "note", a "reset" or a "proceed"."""
        conversation = self.world.conversations[where]
        type = "proceed" if kind == "proceed" else "write"
        content, head = (None, "self") if kind == "reset" else (name, None)
        asked = None if kind == "proceed" else content
        if first := inbox.repeated(conversation, request_id, type, asked, name):
            return first
        inbox.submit(self.world, conversation, Submission(name, kind, content, head))
        return name

    def abort_submission(self, name):
        return inbox.abort(self.world, self.world.submissions[name])

    def fork(self, parent, position, name):
        documents.fork(self.world, name, self.world.conversations[parent], position)

    def read_as_of(self, where, kind, key, position):
        entry = self.world.conversations[where].transcript[position]
        return documents.read_as_of(self.world, kind, key, entry)

    def read_history(self, address):
        return [value for _, value in self.world.histories.get(address, [])]

    def host_commit(self, where, writes):
        conversation = self.world.conversations[where]
        return [self.write(conversation, None, each) for each in writes]

    def task_commit(self, name, writes):
        task = self.world.tasks[name]
        return [self.write(task.conversation, task, each) for each in writes]

    def offer_memo(self, name, value):
        task = self.world.tasks[name]
        task.memo = task.memo or value
        return task.memo

    def leave(self, name, how):
        """The code ends by "raise" or "return", with no next state committed."""
        task = self.world.tasks[name]
        unwound = task.code == "handler" and how == "return"
        tasks.decide(self.world, task, "aborted" if unwound else "faulted")

    def write(self, conversation, task, write):
        world = self.world
        match write:
            case "append", data:
                inbox.append(world, conversation, "note", data)
            case "edit", address, items:
                documents.edit(world, address, items)
            case "retire", address:
                documents.store(world, address, None)
            case "rewind", address, revision:
                documents.rewind(world, address, revision)
            case "child", name:
                tasks.create(world, name, conversation, name, owner=task)
            case "task", name, background:
                tasks.create(world, name, conversation, name, background=background)
            case "conversation", name:
                if task.marked:
                    raise Refusal("Refused")
                world.conversations[name] = Conversation(name, owner=task)
                task.conversations.append(world.conversations[name])
            case "signal", target, key, value:
                return self.signal(target, key, value)
            case "submit", name, when_busy:
                self.submit(conversation.name, name, name, {"when_busy": when_busy})
            case "summary", name, head:
                inbox.submit(world, conversation, Submission(name, "summary", name, head))
            case ("boundary",):
                return inbox.boundary(world, conversation)
            case ("checkpoint",):
                tasks.checkpoint(task)
            case "wait", on, policy:
                tasks.wait(task, [world.tasks[name] for name in on], policy)
            case "sleep", keys, seconds:
                tasks.sleep(task, keys, overdue=seconds == 0)
            case ("complete",):
                tasks.decide(world, task, "completed")
            case "fail", reason:
                task.reason = reason
                tasks.decide(world, task, "failed")
            case ("roll_back",):
                raise Refusal("RollBack")
        return None

    def view(self):
        world = self.world
        view = {("task", name): self.task_view(task) for name, task in world.tasks.items()}
        for name, task in world.tasks.items():
            if task.entrances:
                view["entrances", name] = task.entrances
            if task.code == "phase":
                view["code", name] = ("phase", task.checkpoint, task.restarts, task.wake)
            elif task.code == "handler":
                view["code", name] = ("handler", task.checkpoint)
        for name, conversation in world.conversations.items():
            view["transcript", name] = [
                (entry.conversation.name, entry.kind, entry.data, entry.head)
                for entry in conversation.transcript
            ]
            view["queue", name] = [each.name for each in conversation.queue]
        for name, each in world.submissions.items():
            view["submission", name] = (each.status, each.entry, each.answer, each.reason)
        for address in world.histories:
            view["document", address] = documents.read(world, address)
        for number, marked in enumerate(world.aborts):
            view["abort returned", number] = not any(task.live for task in marked)
        return view

    def task_view(self, task):
        # The rules leave open which live status a task shows while it is marked or has no worker.
        if task.outcome:
            state = (task.status, task.outcome)
        elif task.marked:
            state = ("marked", task.checkpoint)
        else:
            state = (task.status if self.world.has_worker else "live", task.checkpoint)
        return (*state, task.conversation.name, task.owner and task.owner.name, task.input)
