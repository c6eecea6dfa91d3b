"""The one way from a public object to the state behind it, which is no part of the API."""

from typing import Protocol, TypeVar

T_co = TypeVar("T_co", covariant=True)


class Facade(Protocol[T_co]):
    @property
    def _internals(self) -> T_co: ...


def internals(facade: Facade[T_co]) -> T_co:
    return facade._internals  # noqa: SLF001 (this function exists so that no other code need do it)
