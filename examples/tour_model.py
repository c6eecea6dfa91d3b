"""Stands for a language model: offline, deterministic, and billed by the word."""

from decimal import Decimal

from perdure import Context

INPUT_PRICE, OUTPUT_PRICE = Decimal("0.0001"), Decimal("0.0005")


def ask_model(ctx: Context, prompt: str, facts: list[str]) -> str:
    """It repeats the facts that it is given, and is too eager to follow its prompt."""
    warnings = [fact for fact in facts if "closed" in fact]
    chosen = facts
    if "upbeat" in prompt:
        chosen = [fact for fact in facts if fact not in warnings][:2]
    elif "safety" in prompt:
        chosen = [*warnings, facts[1]]
    answer = "; ".join(chosen)
    read, written = len(" ".join([prompt, *facts]).split()), len(answer.split())
    cost = read * INPUT_PRICE + written * OUTPUT_PRICE
    ctx.record_usage("offline", input_tokens=read, output_tokens=written, cost=cost)
    return answer
