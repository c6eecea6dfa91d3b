"""Connecting to whichever of a URL's hosts answers, with no wait for one that is silent."""

import asyncio
import itertools
from typing import Any, TypeAlias

import psycopg

DriverConnection: TypeAlias = psycopg.AsyncConnection[Any]

_HEAD_START = 0.2  # seconds that a host has before the next is tried beside it
_PER_HOST = ("host", "hostaddr", "port")


def _split_hosts(parameters: dict[str, Any]) -> list[dict[str, Any]]:
    lists = {name: str(parameters[name]).split(",") for name in _PER_HOST if name in parameters}
    count = max(map(len, lists.values()), default=1)
    if any(len(values) not in (1, count) for values in lists.values()):
        return [parameters]  # psycopg says what is wrong with it
    return [
        parameters | {name: values[index % len(values)] for name, values in lists.items()}
        for index in range(count)
    ]


class HostRace:
    """libpq tries hosts in turn, so each that has vanished would cost it `connect_timeout`."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._hosts = _split_hosts(parameters)
        self._last_winner = 0

    async def connect(self) -> DriverConnection:
        hosts, first = self._hosts, self._last_winner
        if len(hosts) == 1:
            return await psycopg.AsyncConnection.connect(**hosts[0])
        running: dict[asyncio.Task[DriverConnection], int] = {}
        errors: dict[int, BaseException] = {}
        order = itertools.cycle([*range(first, len(hosts)), *range(first)])
        try:
            # While a silent host keeps us waiting, one that refused may become the primary.
            for turn, host in enumerate(order):
                if host not in running.values():
                    attempt = asyncio.create_task(psycopg.AsyncConnection.connect(**hosts[host]))
                    running[attempt] = host
                how = asyncio.FIRST_COMPLETED if turn < len(hosts) else asyncio.ALL_COMPLETED
                done, _ = await asyncio.wait(running, timeout=_HEAD_START, return_when=how)
                for attempt in done:
                    index = running.pop(attempt)
                    if (error := attempt.exception()) is None:
                        self._last_winner = index
                        return attempt.result()
                    errors[index] = error
                if len(errors) == len(hosts):
                    break
            raise errors[first]
        finally:
            for attempt in running:
                attempt.cancel()
                attempt.add_done_callback(_close_loser)


def _close_loser(attempt: asyncio.Task[DriverConnection]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result().pgconn.finish()
