from tests.cli.conftest import perdure
from tests.documents.conftest import conversation, harness, tables
from tests.web.conftest import serve

__all__ = ["conversation", "harness", "perdure", "serve", "tables"]
