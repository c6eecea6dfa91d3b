"""The public surface as an outline, which `surface.txt` pins.

Each line is `name: description`, and belongs to the less indented line above it. A parameter has a
line of its own, so that a new optional one is an addition and not a change.
"""

from tests.promises.surface import command_line, http, python


def current_outline():
    return "\n".join([*python.lines(), *command_line.lines(), *http.lines()]) + "\n"
