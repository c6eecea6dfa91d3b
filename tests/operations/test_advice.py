"""The library's advice is reworded by matching its text, so the two must not drift apart."""

import ast
from pathlib import Path

import perdure
from perdure.cli import wording
from perdure.web.api import routing
from perdure.web.console import fork_pages

PACKAGE = Path(perdure.__file__).parent


def strings_of_the_library():
    """As Python joins them, since a message may be written over several lines."""
    for path in PACKAGE.rglob("*.py"):
        if path.relative_to(PACKAGE).parts[0] not in ("cli", "web"):
            tree = ast.parse(path.read_text())
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant) and node not in docstrings:
                    yield str(node.value)


def test_each_phrase_that_is_reworded_is_one_that_the_library_says():
    said = "\n".join(strings_of_the_library())
    phrases = [*wording._STEPS, *routing._ADVICE, fork_pages._ADVICE[0]]

    assert [phrase for phrase in phrases if phrase not in said] == []
