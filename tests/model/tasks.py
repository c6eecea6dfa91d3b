"""The rules of tasks: ownership, abort, waits, sleep and signals."""

from tests.model.state import Refusal, Task


def create(world, name, conversation, input, owner=None, background=False):
    if owner and owner.marked:
        raise Refusal("Refused")
    task = world.tasks[name] = Task(name, conversation, input, owner, background)
    (owner.children if owner else conversation.tasks).append(task)
    task.marked = any(
        other.live and (other.marked or other.went_badly) and task in subtree(other)
        for other in world.tasks.values()
    )
    return task


def trees(roots):
    """These tasks and their subtrees, live or not."""
    return [task for root in roots for task in [root, *subtree(root)]]


def subtree(task):
    hosted = [each for conversation in task.conversations for each in conversation.tasks]
    return trees(task.children + [each for each in hosted if not each.background])


def is_held(task):
    return any(each.live for each in subtree(task))


def abort(task):
    if not task.live:
        return "terminal"
    mark([task, *subtree(task)])
    return "marked"


def abort_conversation(world, conversation, background):
    covered = trees(task for task in conversation.tasks if background or not task.background)
    mark(covered)
    interrupt(conversation)
    world.aborts.append([task for task in covered if task.live])


def mark(tasks):
    for task in tasks:
        for conversation in task.conversations:
            interrupt(conversation)
        if task.live and not task.marked:
            task.marked = True
            if task.code or task.status in ("waiting", "sleeping"):
                task.status, task.code = "pending", None


def interrupt(conversation):
    conversation.interrupted = conversation.run is not None
    withdraw_inputs(conversation, "aborted")


def withdraw_inputs(conversation, reason):
    for submission in [each for each in conversation.queue if each.is_input]:
        withdraw(conversation, submission, reason)


def withdraw(conversation, submission, reason):
    conversation.queue.remove(submission)
    submission.status, submission.reason = "unanswered", reason


def decide(world, task, outcome):
    task.status, task.outcome, task.code = "completing", outcome, None
    if task.went_badly:
        for conversation in task.conversations:
            interrupt(conversation)
        mark(subtree(task))
        owner = task.owner
        if owner and owner.status == "waiting" and task in owner.awaited:
            fail_fast(owner)


def fail_fast(waiter):
    if waiter.policy == "fail_fast" and any(member.went_badly for member in waiter.awaited):
        for member in waiter.awaited:
            if not member.went_badly:
                abort(member)


def checkpoint(task, status="pending"):
    if task.marked:
        raise Refusal("Refused")
    task.checkpoint += 1
    task.status, task.code, task.wake, task.restarts = status, None, None, 0


def wait(task, on, policy):
    if policy == "fail_fast" and any(member.owner is not task for member in on):
        raise Refusal("Refused")
    if any(needs(member, task) for member in on):
        raise Refusal("Refused")
    checkpoint(task, "waiting")
    task.awaited, task.policy = on, policy
    fail_fast(task)


def needs(task, other):
    """Whether a chain of waits and ownership leads from `task` to `other`."""
    reached = [task] if task.live else []
    for each in reached:
        following = subtree(each) + (each.awaited if each.status == "waiting" else [])
        reached += [one for one in following if one.live and one not in reached]
    return other in reached


def sleep(task, keys, overdue):
    if task.spent_keys & set(keys):
        raise Refusal("Refused")
    checkpoint(task, "sleeping")
    task.keys, task.overdue = keys, overdue


def signal(task, key, value):
    if task.outcome or task.marked:
        return "closed"
    if key in task.signals:
        return "duplicate"
    if key in task.spent_keys:
        return "closed"
    task.signals[key] = value
    return "delivered"


def wake_if_due(task):
    if task.status == "waiting":
        ended = [member.name for member in task.awaited if not member.live]
        if len(ended) == len(task.awaited) or (ended and task.policy == "any"):
            task.status, task.wake = "pending", ("tasks", ended)
    elif task.status == "sleeping":
        if ready := [key for key in task.keys if key in task.signals]:
            task.spent_keys.add(ready[0])
            task.status, task.wake = "pending", ("signal", ready[0], task.signals[ready[0]])
        elif task.overdue:
            task.spent_keys.update(task.keys)
            task.status, task.wake = "pending", ("expired" if task.keys else "time",)


def run_if_ready(task):
    if task.status == "pending" and not (task.marked and is_held(task)):
        task.status, task.code = "running", "handler" if task.marked else "phase"
        task.entrances += 1
