"""The shop as an asynchronous service.

uvicorn --factory fastapi_service:create_app
"""

from contextlib import asynccontextmanager
from uuid import UUID

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from shop import Order, checkout, database_url, metadata, orders, shipped
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import create_async_engine

from perdure import Harness, RequestConflict, Settings


def create_app(url: str | None = None, settings: Settings | None = None) -> FastAPI:
    engine = create_async_engine(database_url(url))

    @asynccontextmanager
    async def lifespan(app: FastAPI):
        async with engine.begin() as connection:
            await connection.run_sync(metadata.create_all)  # stands for your own migrations
        async with Harness.open(engine, settings=settings or Settings()) as app.state.harness:
            yield
        await engine.dispose()

    app = FastAPI(lifespan=lifespan)

    @app.post("/orders", status_code=202)
    async def place_order(order: Order):
        # One transaction: there is never an order with no checkout, nor the reverse.
        async with engine.begin() as connection:
            handle = await app.state.harness.start(
                checkout,
                order,
                request_id=f"order-{order.id}",
                connection=connection,
            )
            if not handle.duplicate:
                row = orders.insert().values(**order.model_dump(), checkout_id=handle.id)
                await connection.execute(row)
        return {"checkout_id": handle.id}

    @app.get("/orders/{order_id}")
    async def read_order(order_id: UUID):
        async with engine.connect() as connection:
            row = (await connection.execute(orders.select().where(orders.c.id == order_id))).first()
        if row is None:
            raise HTTPException(404, "There is no such order.")
        return row._asdict()

    @app.post("/orders/{order_id}/shipment")
    async def ship_order(order_id: UUID):
        order = await read_order(order_id)
        if order["status"] != "placed":  # its checkout has ended, and may have been pruned
            return {"delivery": "closed"}
        handle = await app.state.harness.task(order["checkout_id"])
        return {"delivery": await handle.signal(shipped, None)}

    @app.exception_handler(RequestConflict)
    @app.exception_handler(IntegrityError)  # a repeat so late that its request id has been pruned
    async def conflict(request: Request, error: Exception):
        return JSONResponse({"detail": "There is an order with that id already."}, 409)

    return app
