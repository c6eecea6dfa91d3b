"""Seeing the statements that a harness sends, other than its group commits."""

from contextlib import contextmanager

import pytest

from perdure.storage.postgres.wire import WiredSql, numbered


@contextmanager
def statements(on_each=lambda text, values: None):
    """Yields a growing list of each one's text, with `$1` and so on, and its parameters."""
    sent, execute = [], WiredSql._ask

    def record(sql, statement, parameters, around):
        text, names, _ = numbered(statement, sql.schema)
        sent.append((text.decode(), [parameters[name] for name in names]))
        on_each(*sent[-1])
        return execute(sql, statement, parameters, around)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WiredSql, "_ask", record)
        yield sent
