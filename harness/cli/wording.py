"""The library's advice is in Python's terms. These are the same steps on the command line."""

import re

_STEPS = {
    "repeat_effects=True": "--repeat-effects",
    ", or open the harness with migrate=True": "",
    'after wait_idle(), or submit with when_busy="follow_up"': "later, or leave out --when-busy",
    'Use when_idle="start"': "Leave out --when-idle",
    "harness.conversation(id=…, responder=…), or harness.root(responder=…)": "--responder TASK",
    ", or open that one with harness.conversation(name)": "",
    "List it in Harness.open(tasks=…), and call resume().": "Start one with `perdure worker`.",
    "Say which one with of=<its id>": "Say which one with --of",
    "Use None or a string": "Use null or a string",
    "has no `of`": "has no --of",
    '"now", or None to begin': "or now, or leave out --after to begin",
}
_SETTING = re.compile(r"\bSettings\.(\w+)")


def reword(message: str) -> str:
    for in_python, on_the_command_line in _STEPS.items():
        message = message.replace(in_python, on_the_command_line)
    return _SETTING.sub(lambda found: "--" + found[1].replace("_", "-"), message)
