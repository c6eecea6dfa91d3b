"""Imports that only an extra provides."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs perdure's `{extra}` extra, and {error.name} is not installed."
            f" Run `pip install '.[{extra}]'` in your clone of perdure.",
            name=error.name,
        ) from None
