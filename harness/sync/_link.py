"""Keeping a harness and its handles usable in a process that was forked after they were made."""

import atexit
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar

from perdure._client.harness import Harness
from perdure.storage.postgres.translating import harness_closed
from perdure.sync._portal import Caller, Portal

A = TypeVar("A")
T = TypeVar("T")

_open_links: set["Link"] = set()
# A parent's portals, whose threads are gone. Finalizing them would act on the parent's behalf.
_inherited: list[Portal | None] = []


class Link:
    """This process's portal, which a forked child opens anew at its first call."""

    def __init__(self, opening: Callable[[], AbstractAsyncContextManager[Harness]]) -> None:
        self._opening = opening
        self._lock = threading.Lock()
        self._portal: Portal | None = Portal(opening)
        _open_links.add(self)

    @property
    def portal(self) -> Portal:
        with self._lock:
            if self not in _open_links:
                raise harness_closed()
            self._portal = self._portal or Portal(self._opening)
            return self._portal

    def close(self) -> None:
        with self._lock:
            _open_links.discard(self)
            portal, self._portal = self._portal, None
        if portal is not None:
            portal.close()

    def forget_parent(self) -> None:
        _inherited.append(self._portal)
        self._lock, self._portal = threading.Lock(), None


def _after_fork() -> None:
    for link in _open_links:
        link.forget_parent()


@atexit.register
def _close_all() -> None:
    for link in list(_open_links):
        link.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


class Twin(Generic[A]):
    """An object of the asynchronous API, and the way to find it again after a fork."""

    def __init__(self, link: Link, found: A, find: Callable[[Harness], Awaitable[A]]) -> None:
        self._link, self._find = link, find
        self._bound = link.portal, found

    def here(self) -> tuple[Portal, A]:
        portal = self._link.portal
        if self._bound[0] is not portal:
            self._bound = portal, portal.call(lambda: self._find(portal.harness))
        return self._bound

    def call(self, method: Callable[[A], Awaitable[T]], caller: Caller | None = None) -> T:
        portal, target = self.here()
        return portal.call(lambda: method(target), caller)

    def iterate(self, method: Callable[[A], AsyncIterator[T]]) -> Iterator[T]:
        portal, target = self.here()
        return portal.iterate(method(target))
