"""What tasks have spent on models."""

from collections.abc import Iterable
from decimal import MAX_PREC, Context, Decimal

from attrs import frozen

from perdure.storage.checks import check_name
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import id_array, new_id
from perdure.storage.rows.records import UsageRow
from perdure.storage.rows.sql import IDS, Sql

_EXACT = Context(prec=MAX_PREC)
_MOST_DIGITS = 100


@frozen(kw_only=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)


def total(usages: Iterable[Usage | UsageRow]) -> Usage:
    input_tokens, output_tokens, cost = 0, 0, Decimal(0)
    for usage in usages:
        input_tokens += usage.input_tokens
        output_tokens += usage.output_tokens
        cost = _EXACT.add(cost, usage.cost)
    return Usage(input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)


def new_usage(
    task_id: str,
    family_id: str,
    model: str,
    input_tokens: int,
    output_tokens: int,
    cost: Decimal | float,
) -> UsageRow:
    check_name(model, "a model's name")
    for name, tokens in (("input_tokens", input_tokens), ("output_tokens", output_tokens)):
        if isinstance(tokens, bool) or not isinstance(tokens, int) or not 0 <= tokens < 2**63:
            raise InvalidValue(f"`{name}` is {tokens!r}. Give a whole number of at least 0.")
    # Through its text, so that the float 0.1 is one tenth.
    is_number = isinstance(cost, Decimal | float | int) and not isinstance(cost, bool)
    exact = Decimal(str(cost)) if is_number else Decimal("NaN")
    if not exact.is_finite() or exact < 0 or abs(int(exact.as_tuple().exponent)) > _MOST_DIGITS:
        raise InvalidValue(f"`cost` is {cost!r}. Give a Decimal or a float of at least 0.")
    return UsageRow(task_id, new_id(), family_id, model, input_tokens, output_tokens, exact)


def read_usage(sql: Sql, task_ids: Iterable[str]) -> list[UsageRow]:
    return sql.records(UsageRow, f"task_id = ANY({IDS})", ids=id_array(task_ids))
