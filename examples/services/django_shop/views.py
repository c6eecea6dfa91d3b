import json
from functools import cache

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.forms import model_to_dict
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

from django_shop.jobs import checkout, shipped
from django_shop.models import Order
from perdure import Settings
from perdure.sync import Harness


@cache
def harness() -> Harness:
    """Opened by the first request, so that management commands do without it."""
    own = Settings(schema=settings.PERDURE_SCHEMA)
    return Harness.open(settings.PERDURE_DATABASE_URL, settings=own)


@require_POST
def place_order(request):
    try:
        sent = json.loads(request.body)
        order = Order(id=sent["id"], cents=sent["cents"])
        order.clean_fields(exclude=["checkout_id"])
    except (ValueError, TypeError, KeyError, ValidationError):
        return JsonResponse({"detail": "Send an id, and cents from 1 to 1,000,000."}, status=422)
    # One transaction: there is never an order with no checkout, nor the reverse.
    with transaction.atomic():
        stored, is_new = Order.objects.get_or_create(id=order.id, defaults={"cents": order.cents})
        if is_new:
            stored.checkout_id = harness().start(checkout, order.id, connection=connection).id
            stored.save()
    if stored.cents != order.cents:
        return JsonResponse({"detail": "There is an order with that id already."}, status=409)
    return JsonResponse({"checkout_id": stored.checkout_id}, status=202)


@require_GET
def read_order(request, id):
    return JsonResponse(model_to_dict(get_object_or_404(Order, id=id)))


@require_POST
def ship_order(request, id):
    order = get_object_or_404(Order, id=id)
    if order.status != "placed":  # its checkout has ended, and may have been pruned
        return JsonResponse({"delivery": "closed"})
    return JsonResponse({"delivery": harness().task(order.checkout_id).signal(shipped, None)})


urlpatterns = [
    path("orders", place_order),
    path("orders/<uuid:id>", read_order),
    path("orders/<uuid:id>/shipment", ship_order),
]
