"""A host's own app, with perdure's mounted in it. Run it with a database's URL and a schema."""

import socket
import sys
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI

from perdure import Harness, Settings
from perdure.web import create_app


@asynccontextmanager
async def lifespan(app):
    async with Harness.open(sys.argv[1], settings=Settings(schema=sys.argv[2])) as harness:
        app.state.harness = harness
        yield
    print("closed")


app = FastAPI(lifespan=lifespan)
app.mount("/ops/perdure", create_app(lambda: app.state.harness))


@app.get("/")
async def home():
    return "the host's own"


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}")
    uvicorn.Server(uvicorn.Config(app)).run([listener])
