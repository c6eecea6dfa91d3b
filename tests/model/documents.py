"""The rules of documents and forks. A document is a tuple of strings, which starts empty.

The kinds are "global", "task", and one for each fork policy: "as_of", "current" and "initial".
"""

from tests.model.state import Conversation

CONVERSATION_KINDS = ("as_of", "current", "initial")


def read(world, address, commit=None):
    """The value now, or at the end of that commit."""
    history = world.histories.get(address, [])
    values = [value for at, value in history if commit is None or at <= commit]
    return values[-1] if values else None


def read_as_of(world, kind, key, entry):
    return read(world, (kind, key, entry.conversation.name), entry.commit)


def store(world, address, value):
    """A commit leaves at most one revision, and none if it ends on the value that it found."""
    history = [each for each in world.histories.get(address, []) if each[0] < world.commit]
    if value != (history[-1][1] if history else None):
        history.append((world.commit, value))
    world.histories[address] = history


def edit(world, address, items):
    store(world, address, (*(read(world, address) or ()), *items))


def rewind(world, address, revision):
    store(world, address, world.histories[address][revision][1])


def retire_with(world, task):
    for kind, key, scope in list(world.histories):
        if scope == task.name:
            store(world, (kind, key, scope), None)


def fork(world, name, parent, position):
    transcript = parent.transcript[: position + 1]
    world.conversations[name] = Conversation(name, transcript=transcript)
    for kind, key, _ in list(world.histories):
        if kind in CONVERSATION_KINDS:
            starts = {
                "as_of": read_as_of(world, kind, key, transcript[-1]),
                "current": read(world, (kind, key, parent.name)),
                "initial": None,
            }
            store(world, (kind, key, name), starts[kind])
