"""The rules of submissions: request ids, the queue, boundaries and runs."""

from tests.model import tasks
from tests.model.state import Entry, Refusal


def repeated(conversation, request_id, type, content, name, on_mismatch="raise"):
    """The name of what this request id made before, or None after noting that it is new."""
    if request_id not in conversation.requests:
        if request_id is not None:
            conversation.requests[request_id] = (type, content, name)
        return None
    first_type, first_content, first_name = conversation.requests[request_id]
    if type != first_type or (content != first_content and on_mismatch == "raise"):
        raise Refusal("RequestConflict")
    return first_name


def submit(world, conversation, submission):
    world.submissions[submission.name] = submission
    if submission.kind == "proceed":
        if conversation.run:
            raise Refusal("ConversationBusy")
        take(conversation, submission)
        start_run(world, conversation, [])
    else:
        conversation.queue.append(submission)
        if not conversation.run:
            drain(world, conversation)


def abort(world, submission):
    if submission.status != "queued":
        return "already_placed" if submission.status == "placed" else "settled"
    (conversation,) = (each for each in world.conversations.values() if submission in each.queue)
    tasks.withdraw(conversation, submission, "aborted")
    return "aborted"


def append(world, conversation, kind, data, head=None):
    position = len(conversation.transcript)
    head = position if head == "self" else head
    conversation.transcript.append(Entry(conversation, world.commit, kind, data, head))
    return position


def active_start(conversation):
    heads = [entry.head for entry in conversation.transcript if entry.head is not None]
    return heads[-1] if heads else 0


def place_writes(world, conversation):
    writes = [each for each in conversation.queue if not each.is_input]
    for write in writes:
        if isinstance(write.head, int) and write.head < active_start(conversation):
            tasks.withdraw(conversation, write, "stale")
        else:
            conversation.queue.remove(write)
            write.entry = append(world, conversation, write.kind, write.content, write.head)
            write.status = "done"
    return writes


def place_inputs(world, conversation, kinds):
    modes = {"steer": world.steering_mode, "follow_up": world.follow_up_mode}
    placed = []
    for each in list(conversation.queue):
        is_first = all(other.kind != each.kind for other in placed)
        if each.kind in kinds and (is_first or modes[each.kind] == "all"):
            conversation.queue.remove(each)
            each.entry = append(world, conversation, "input", each.content)
            take(conversation, each)
            placed.append(each)
    return [each.content for each in placed]


def take(conversation, submission):
    submission.status = "placed"
    conversation.taken.append(submission)


def start_run(world, conversation, contents):
    conversation.runs += 1
    name = f"{conversation.name}.run{conversation.runs}"
    conversation.run = tasks.create(world, name, conversation, contents)


def boundary(world, conversation):
    if any(write.kind == "reset" for write in place_writes(world, conversation)):
        leave_unanswered(conversation, "reset")
        conversation.interrupted = True
        tasks.abort(conversation.run)
        return []
    return place_inputs(world, conversation, ["steer"])


def leave_unanswered(conversation, reason):
    for each in conversation.taken:
        each.status, each.reason = "unanswered", reason
    conversation.taken = []


def end_run(world, conversation):
    run = conversation.run
    if not run.went_badly:
        answer = append(world, conversation, "answer", run.name)
        for each in conversation.taken:
            each.status, each.answer = "done", answer
    elif conversation.interrupted:
        leave_unanswered(conversation, "aborted")
    else:
        leave_unanswered(conversation, run.reason or run.outcome)
        if world.after_failed_run == "withdraw":
            tasks.withdraw_inputs(conversation, "run_failed")
    conversation.run, conversation.taken, conversation.interrupted = None, [], False
    drain(world, conversation)


def drain(world, conversation):
    place_writes(world, conversation)
    if contents := place_inputs(world, conversation, ["steer", "follow_up"]):
        start_run(world, conversation, contents)
