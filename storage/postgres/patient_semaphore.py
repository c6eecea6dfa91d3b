"""Waiting in line inside one process, where waiting holds no connection."""

import asyncio


class PatientSemaphore:
    """A semaphore whose waiters give up only when the line has stopped moving."""

    def __init__(self, size: int, patience: float) -> None:
        self._semaphore = asyncio.Semaphore(size)
        self._patience = patience
        self._served = 0

    async def enter(self) -> bool:
        if not self._semaphore.locked():
            return await self._semaphore.acquire()
        turn = asyncio.ensure_future(self._semaphore.acquire())
        served = -1
        try:
            while not turn.done() and served != self._served:
                served = self._served
                await asyncio.wait([turn], timeout=self._patience)
            return turn.done()
        finally:
            turn.cancel()

    def leave(self, *, served: bool = True) -> None:
        """Release a place. `served` is false if its holder made no progress with it."""
        self._served += served
        self._semaphore.release()
