"""Typed answers: the schema that a model is given, and the check of what it wrote."""

import re
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, create_model

from perdure import DefinitionError, Json, PerdureError
from perdure.agent._schemas import SteadySchema, problems_in

T = TypeVar("T")

_FENCED = re.compile(r"\s*```\w*\s(.*)```\s*", re.DOTALL)


class UnfitAnswer(PerdureError):
    """An answer does not fit its type. The message lists why."""


class OutputType(Generic[T]):
    def __init__(self, annotation: Any, agent_name: str) -> None:
        try:
            self._own = self._asked = TypeAdapter[Any](annotation)
            if self._schema().get("type") != "object":  # providers take only an object's schema
                self._asked = TypeAdapter(create_model("Answer", response=(annotation, ...)))
            self.schema = self._schema()
        except Exception as error:
            raise DefinitionError(
                f"The `output_type` of agent {agent_name} has no JSON Schema. Use JSON's types,"
                f" enums, dataclasses or pydantic models. ({str(error).partition('. ')[0]})"
            ) from error

    def _schema(self) -> dict[str, Any]:
        return self._asked.json_schema(schema_generator=SteadySchema)

    def parse(self, text: str) -> T:
        fenced = _FENCED.fullmatch(text)
        try:
            value = self._asked.validate_json(fenced[1] if fenced else text)
        except Exception as error:
            raise UnfitAnswer(problems_in(error, "the answer")) from None
        parsed: T = value if self._asked is self._own else value.response
        return parsed

    def to_json(self, value: T) -> Json:
        return self._own.dump_python(value, mode="json", by_alias=True)
