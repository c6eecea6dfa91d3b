"""Keeping a number of worker processes running.

Each has a pipe to its supervisor, on which it reports its health. When the pipe closes it drains.
A signal would not do for that: Ctrl-C and systemd send it one too, and a second one kills it. And
the pipe also closes if the supervisor is killed.
"""

import multiprocessing
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from perdure._worker.health import BLOCKED, DRAINING, STALLED, STARTING, Health
from perdure._worker.stalls import noticeable_block
from perdure.cli.output import print_error
from perdure.cli.working import STOP_SIGNALS, Recipe, WorkerProcess
from perdure.storage.log import log

_TICK = 0.1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 10
_ERROR = 2  # the exit status of a worker that has said what is wrong


def _report(worker: WorkerProcess, pipe: Connection) -> None:
    with suppress(OSError):
        while not pipe.poll(2 * _TICK):
            pipe.send(worker.health())
    worker.stop()


def _work(recipe: Recipe, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback for Ctrl-C during the imports
    recipe.set_up_logging()
    worker = WorkerProcess(recipe)
    threading.Thread(target=_report, args=(worker, pipe), name="perdure pipe", daemon=True).start()
    try:
        worker.run()
    except Exception as error:
        print_error(error)
        sys.exit(_ERROR)


class _Child:
    def __init__(self, recipe: Recipe) -> None:
        self._settings = recipe.settings
        context = multiprocessing.get_context("spawn")  # so that it imports the code anew
        self.pipe, its_end = context.Pipe()
        self.process = context.Process(target=_work, args=(recipe, its_end), name="perdure worker")
        self.process.start()
        its_end.close()
        self.was_ready = False
        self.started_at = self._heard_at = time.monotonic()
        self._reported = STARTING

    def listen(self) -> None:
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                self._reported, self._heard_at = self.pipe.recv(), time.monotonic()
                self.was_ready |= self._reported.is_ready

    def health(self) -> Health:
        """One that is silent is frozen, or in code that holds the interpreter's lock."""
        silence = time.monotonic() - self._heard_at
        if self.process.exitcode is not None or not self.was_ready:
            return STARTING
        if silence > self._settings.lease:
            return STALLED
        return BLOCKED if silence > noticeable_block(self._settings) else self._reported


class Supervisor:
    def __init__(self, recipe: Recipe, count: int, *, awaits_fixes: bool = False) -> None:
        """With `awaits_fixes`, a worker that cannot start is tried again at the next `reload`."""
        self._recipe, self._count, self._awaits_fixes = recipe, count, awaits_fixes
        self._children: list[_Child] = []
        self._leaving: list[_Child] = []
        self._health = [STARTING] * count
        self._pause, self._start_at = _FIRST_PAUSE, 0.0
        # Flags, since a signal's handler must take no lock.
        self._is_proven = self._is_broken = self._must_reload = False
        self._stops = 0

    def health(self) -> list[Health]:
        return self._health

    def stop(self, *_: object) -> None:
        """Drain the workers, and at a second call kill them."""
        self._stops += 1

    def reload(self) -> None:
        """Start new workers, while the old ones drain."""
        self._must_reload = True

    def stop_at_signals(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self.stop)

    def run(self) -> int:
        """Block until it is stopped or its first worker cannot start. Returns an exit status."""
        try:
            while not self._stops:
                self._tend()
                if self._is_broken and not self._awaits_fixes:
                    return _ERROR
                time.sleep(_TICK)
        finally:
            self._dismiss_all()
        self._health = [DRAINING] * self._count
        while any(child.process.is_alive() for child in self._leaving):
            for child in self._leaving if self._stops > 1 else ():
                child.process.kill()
            time.sleep(_TICK)
        return int(any(child.process.exitcode for child in self._leaving))

    def _dismiss_all(self) -> None:
        for child in self._children:
            child.pipe.close()
        self._leaving += self._children
        self._children = []

    def _tend(self) -> None:
        if self._must_reload:
            self._must_reload = self._is_proven = self._is_broken = False
            self._start_at = 0
            self._dismiss_all()
        self._leaving = [child for child in self._leaving if child.process.is_alive()]
        for child in self._children.copy():
            child.listen()
            self._is_proven |= child.was_ready
            if child.process.exitcode is not None and not self._stops:
                self._bury(child)
        # One goes first, so that a mistake in the code or the options is reported once.
        wanted = 0 if self._is_broken else self._count if self._is_proven else 1
        while len(self._children) < wanted and time.monotonic() >= self._start_at:
            self._children.append(_Child(self._recipe))
            log.info("started a worker process", pid=self._children[-1].process.pid)
        missing = self._count - len(self._children)
        self._health = [child.health() for child in self._children] + [STARTING] * missing

    def _bury(self, child: _Child) -> None:
        self._children.remove(child)
        child.pipe.close()
        status, now = child.process.exitcode, time.monotonic()
        if status == _ERROR and not self._is_proven:
            self._is_broken = True
            return
        was_brief = now - child.started_at < _LONGEST_PAUSE
        pause = self._pause if was_brief else _FIRST_PAUSE
        self._pause, self._start_at = min(2 * pause, _LONGEST_PAUSE), now + pause
        log.warning("a worker process has ended", pid=child.process.pid, status=status, pause=pause)
