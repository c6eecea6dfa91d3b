"""However the tour's checkout goes wrong, and wherever it crashes, its charges are refunded."""

from importlib import import_module

import pytest

from tests.manual.test_examples import EXAMPLES

pytestmark = pytest.mark.slow

ENDINGS = {"declined": "failed", "raises": "faulted", "times out": "failed", "cancelled": "aborted"}


@pytest.mark.parametrize("how", ENDINGS)
async def test_each_charge_is_refunded_once_and_newest_first(perdure_crashes, monkeypatch, how):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("EXAMPLE_BANK", "")  # so that it is put back
    bank, shop = import_module("tour_bank"), import_module("tour_shop")
    cards, real_charge, charged = shop.CARDS[:3], bank.charge, {}

    async def charge(card, cents, *, idempotency_key):
        await real_charge(card, cents, idempotency_key=idempotency_key)
        charged.setdefault(idempotency_key, card)
        if how == "raises" and card == cards[-1].name:
            raise ConnectionError

    monkeypatch.setattr(bank, "charge", charge)

    async def scenario(harness):
        charged.clear()
        with bank.open_for_business():
            order = await harness.start(shop.checkout, cards)
            await harness.run_until_idle()
            first, _, last = await shop.payments_of(harness, order)
            await shop.send_verdict(harness, last.id, approve=True)
            await harness.run_until_idle()
            if how == "declined":
                await shop.send_verdict(harness, first.id, approve=False)
                del charged[first.id]
            await (order.abort() if how == "cancelled" else harness.advance(86_401))
            assert (await order.wait()).status == ENDINGS[how]
            newest_first = [card.name for card in cards[::-1] if card.name in charged.values()]
            assert (bank.refunded(), bank.kept()) == (newest_first, [])
            assert len(newest_first) == len(charged) > 0

    assert await perdure_crashes(scenario, tasks=[shop.checkout, shop.payment])
