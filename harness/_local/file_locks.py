"""Locks between processes. The kernel frees them when their holder dies, so none goes stale.

They belong to an open file, not to a process: two in one process are independent of each other,
and a child that inherits the descriptor holds the lock too.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for the lock, and hold it for the block."""
    with opened(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing is not enough: a forked child may have a copy of the descriptor.
            fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked_for_children(path: Path) -> Iterator[int]:
    """Yield a locked descriptor. The lock lasts until the last process to inherit it ends."""
    with opened(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor


def is_locked(path: Path) -> bool:
    with opened(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        return False


@contextmanager
def opened(path: Path, flags: int = os.O_CREAT) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
