"""What each process saw, in files that outlive it and owe nothing to the database."""

import json
import os
import time

_TAIL_BYTES = 4096


class Journal:
    def __init__(self, path):
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def write(self, type, **fields):
        # A kill can tear a line, so each begins with its own newline.
        record = {"type": type, "written": time.time(), **fields}
        os.write(self._descriptor, b"\n" + json.dumps(record).encode())


def read_journal(path, *, tail_only=False):
    with path.open("rb") as file:
        if tail_only:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        for line in file:
            try:
                record = json.loads(line) if line.startswith(b'{"type"') else None
            except ValueError:
                continue
            if record:
                yield record


def read_journals(folder):
    return [record for path in folder.glob("*.journal") for record in read_journal(path)]


# The journal of this process, for task code. `process.py` opens it.
own: Journal
