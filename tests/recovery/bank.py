"""A bank that takes idempotency keys, and a charge that has an undo."""

from perdure import Fail, durable
from tests.functions.helpers import DAY


class Bank:
    def __init__(self):
        self.charges, self.refunds = {}, {}  # by key, in order
        self.broken, self.unrefundable = set(), set()

        @durable("charge")
        async def charge(ctx, card):
            self.charges.setdefault(ctx.task_id, card)
            if card.startswith("slow"):
                await ctx.delay(DAY)
            if card in self.broken:
                raise Fail("declined") if "declined" in card else ValueError("broken")
            return f"receipt of {card}"

        @charge.undo
        async def refund(ctx, card, receipt):
            if card in self.unrefundable:
                raise ValueError("the bank is down")
            assert receipt in (None, f"receipt of {card}")
            if ctx.undoes in self.charges:
                self.refunds.setdefault(ctx.undoes, card)

        self.charge = charge

    @property
    def charged(self):
        return list(self.charges.values())

    @property
    def refunded(self):
        return list(self.refunds.values())

    @property
    def kept(self):
        return sorted(card for key, card in self.charges.items() if key not in self.refunds)
