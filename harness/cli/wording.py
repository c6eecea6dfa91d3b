"""The library's advice is in Python's terms. These are the same steps on the command line."""

from perdure.storage.errors import Wording

WORDING: Wording = {
    "discard_cleanup": "If it may go on in spite of them, pass --discard-cleanup.",
    "retry_effects": "If they may run again, pass --repeat-effects.",
    "proceed": "Submit another input to start another run.",
    "give_cursor": (
        "Pass the `cursor` of one of its events, an entry's id, or now, or leave out --after to"
        " begin at its start."
    ),
    "give_of": "Say which one with --of.",
    "leave_out_of": "Leave out --of.",
    "migrate": "Run `perdure migrate{option}`.",
    "queue_when_busy": "Try again later, or leave out --when-busy to queue.",
    "raise_connections": "Raise --connections, or keep commit blocks shorter.",
    "rename_fork": "Give the fork another name.",
    "repeat_effects": "Cut after those, or pass --repeat-effects.",
    "replace_nan": "Use null or a string for it.",
    "set_responder": "Set one with --responder TASK.",
    "shorten_commits": "Keep commit blocks short, or raise --connections.",
    "start_when_idle": "Leave out --when-idle to begin one.",
}
