"""Writing an outline, and telling how two of them differ."""

from pathlib import Path

PINNED = Path(__file__).parent.parent / "surface.txt"
INDENT = "    "


def item(name, description, children=()):
    return [f"{name}: {description}", *(INDENT + line for line in children)]


def parse(text):
    """Each line's description, by the names that lead to it."""
    descriptions, path = {}, ()
    for line in text.splitlines():
        name, _, description = line.strip().partition(": ")
        path = (*path[: (len(line) - len(line.lstrip())) // len(INDENT)], name)
        assert path not in descriptions, f"{path} is listed twice."
        descriptions[path] = description
    return descriptions


def differences(pinned_text, current_text):
    """The breaks and the additions. What comes or goes with its parent is not listed again."""
    pinned, current = parse(pinned_text), parse(current_text)
    breaks, additions = [], []
    for path in pinned | current:
        if path[:-1] and not (path[:-1] in pinned and path[:-1] in current):
            continue
        where, old, new = " > ".join(path), pinned.get(path), current.get(path)
        if new is None:
            breaks.append(f"removed  {where}: {old}")
        elif old is None and new.startswith("required"):
            breaks.append(f"demanded {where}: {new}")
        elif old is None:
            additions.append(f"added    {where}: {new}")
        elif old != new:
            breaks.append(f"changed  {where}\n    was {old}\n    now {new}")
    return breaks, additions


def complaint(breaks, additions):
    if breaks:
        advice = (
            "This BREAKS the public API, which users' code relies on. Put it back. If the break is"
            " meant, or harms no caller, record it with `make surface ARGS=--break`."
        )
    else:
        advice = (
            "The public API has grown, and nothing broke. To promise these for good, run"
            " `make surface`. Otherwise make them private."
        )
    return "\n".join([advice, *breaks, *additions])
