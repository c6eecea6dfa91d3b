"""The shop as a synchronous service.

gunicorn --preload --workers 3 'flask_service:create_app()'
"""

from uuid import UUID

from flask import Flask, abort, request
from pydantic import ValidationError
from shop import Order, checkout, database_url, metadata, orders, shipped
from sqlalchemy import create_engine
from sqlalchemy.exc import IntegrityError

from perdure import RequestConflict, Settings
from perdure.sync import Harness


def create_app(url: str | None = None, settings: Settings | None = None) -> Flask:
    app = Flask(__name__)
    engine = create_engine(database_url(url))
    metadata.create_all(engine)  # stands for your own migrations
    engine.dispose()  # so that forked workers share no connection; the harness sees to its own
    harness = app.extensions["perdure"] = Harness.open(engine, settings=settings or Settings())

    @app.post("/orders")
    def place_order():
        try:
            order = Order.model_validate(request.json)
        except ValidationError as error:
            abort(422, str(error))
        # One transaction: there is never an order with no checkout, nor the reverse.
        with engine.begin() as connection:
            handle = harness.start(
                checkout,
                order,
                request_id=f"order-{order.id}",
                connection=connection,
            )
            if not handle.duplicate:
                row = orders.insert().values(**order.model_dump(), checkout_id=handle.id)
                connection.execute(row)
        return {"checkout_id": handle.id}, 202

    @app.get("/orders/<uuid:order_id>")
    def read_order(order_id: UUID):
        with engine.connect() as connection:
            row = connection.execute(orders.select().where(orders.c.id == order_id)).first()
        if row is None:
            abort(404, "There is no such order.")
        return row._asdict()

    @app.post("/orders/<uuid:order_id>/shipment")
    def ship_order(order_id: UUID):
        order = read_order(order_id)
        if order["status"] != "placed":  # its checkout has ended, and may have been pruned
            return {"delivery": "closed"}
        return {"delivery": harness.task(order["checkout_id"]).signal(shipped, None)}

    @app.errorhandler(RequestConflict)
    @app.errorhandler(IntegrityError)  # a repeat so late that its request id has been pruned
    def conflict(error: Exception):
        return {"detail": "There is an order with that id already."}, 409

    return app
