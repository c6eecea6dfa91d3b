"""Whole programs, run as a user runs them, on a database that nothing else uses."""

import os
import subprocess
import uuid
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url


def run_program(*command, cwd, url=None, check=True):
    """Runs without the checkout on its path. With no `url`, perdure runs its local server."""
    environment = {**os.environ, "PERDURE_DATABASE_URL": url or ""}
    environment.pop("PYTHONPATH", None)
    finished = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=220
    )
    assert not check or finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def url_with(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


@contextmanager
def scratch_database(url, options=""):
    """Yields the URL of a new, empty database on the same server."""
    name = f"test_{uuid.uuid4().hex[:16]}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield url_with(url, database=name)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
