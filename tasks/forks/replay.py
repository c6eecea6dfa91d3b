"""Keeping a fork on its source's path until it reaches the cut."""

from collections import deque
from collections.abc import Mapping

from perdure.tasks.rules.identities import DivergedRerun, Earlier, name_in
from perdure.tasks.rules.origins import Origin


class Replay:
    """Checks that a fork makes its source's plain calls in order. Keyed calls and maps may vary.

    A fork that reruns stale calls may take any path, unless it has inherited some call's writes.
    """

    def __init__(
        self, origin: Origin, earlier: Mapping[str, Earlier], empty_maps: set[str]
    ) -> None:
        self._empty_maps = empty_maps
        self.origin = origin
        self._reused = {i: e for i, e in earlier.items() if e.reuse and i != origin.next_call}
        if origin.on_stale == "rerun" and not any(call.wrote for call in self._reused.values()):
            self._reused = {}
        # Stretches of the source's calls: the names that may come, then the one that must.
        self._stretches: deque[tuple[set[str], str | None]] = deque()
        optional: set[str] = set()
        for identity, call in self._reused.items():
            if not call.child:
                continue
            if call.batch is not None or ":key:" in identity:
                optional.add(name_in(identity))
            else:
                self._stretches.append((optional, name_in(identity)))
                optional = set()
        self._stretches.append((optional, origin.next_call and name_in(origin.next_call)))

    def check(self, name: str, identity: str | None, *, in_batch: bool) -> None:
        """Raise if this call leaves the source's path. `identity` is None for an empty map."""
        reused = self._reused.get(identity or "")
        if reused and ":key:" not in str(identity) and in_batch != (reused.batch is not None):
            raise DivergedRerun(
                f"In this fork {identity} is not the call that it was in the source, because a map"
                " has another length. Give the map a `key`, or fork again with an earlier cut."
            )
        if not self._stretches:
            return
        optional, expected = self._stretches[0]
        if reused is not None and (reused.batch is not None or ":key:" in str(identity)):
            if reused.batch is not None and len(self._stretches) == 1 and name == expected:
                self._stretches.clear()  # the cut may be an item of this map that is dropped
        elif name == expected and (len(self._stretches) == 1 or reused is not None):
            self._stretches.popleft()
        elif in_batch and name in self._empty_maps:
            return
        elif len(self._stretches) == 1:
            if name not in optional and identity is not None:
                self._stretches.clear()  # it makes another call at its cut
        elif name != expected and name not in optional and identity is not None:
            raise DivergedRerun(
                f"Before its cut, this fork calls {name} where its source called {expected}, so"
                " the source's calls are not this run's history. Fork again with an earlier cut."
            )
