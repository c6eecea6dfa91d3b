import pytest

from tests.functions.conftest import client, deploy, kit, launch, world
from tests.recovery.bank import Bank

__all__ = ["client", "deploy", "kit", "launch", "world"]


@pytest.fixture
def bank():
    return Bank()
