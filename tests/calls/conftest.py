from tests.tasks.conftest import client, launch

__all__ = ["client", "launch"]
