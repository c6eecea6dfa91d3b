"""Opens the console on the tour's data, with a worker that has its tasks. See `make console`."""

import argparse
import asyncio
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from importlib import import_module
from pathlib import Path
from typing import Any

import tour_bank as bank
import uvicorn
from tour import EXAMPLES
from tour import main as take_the_tour
from tour_billing import bill, email, nightly, post, remind
from tour_planner import planner
from tour_shop import CARDS, checkout, payment
from tour_support import open_store, say

from perdure import Harness, PerdureError, Task
from perdure.agent import Media
from perdure.web import create_app

WISHES = [
    "Breakfast at the boathouse",
    "Cross the ford and climb Raven Ridge",
    "Book the hut for the night",
    "Swim in Otter Lake",
]


def tasks_of_the_examples() -> list[Task[Any, Any]]:
    names = [value for each in EXAMPLES for value in vars(import_module(each.stem)).values()]
    return [checkout, payment, planner, *(value for value in names if isinstance(value, Task))]


async def leave_something_to_do(harness: Harness) -> None:
    """The tour finishes all that it starts, so this gives each page something to show."""
    runs = [run async for run in harness.tasks(name="guide.advise", top_level=True)]
    await harness.evaluate(runs, input=lambda request: request | {"prompt": "Put safety first."})
    await bill(harness)
    photo = Media(media_type="image/png", data=(Path(__file__).parent / "ridge.png").read_bytes())
    await (await harness.conversation("ridge", responder=planner)).submit(["Can we climb?", photo])
    await harness.start(checkout, CARDS)
    await harness.start("report.monthly", {"month": "May"})
    conversation = await harness.conversation("weekend", responder=planner)
    for wish in WISHES:
        await conversation.submit(wish)


async def main(port: int, browser: bool) -> int:
    async with open_store(nightly, post, email, remind, *tasks_of_the_examples()) as harness:
        has_toured = await anext(harness.tasks(name="guide.advise"), None)
        if not has_toured and (status := await take_the_tour()):
            return status
        token = secrets.token_urlsafe(32)
        config = uvicorn.Config(create_app(harness, token=token), log_level="warning")
        server = uvicorn.Server(config)
        # Once it has stopped, uvicorn raises the signal again, and the harness has yet to close.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        with bank.open_for_business(), socket.create_server(("127.0.0.1", port)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await harness.resume()
            if not await anext(harness.tasks(name="billing.invoice"), None):
                await leave_something_to_do(harness)
            link = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
            say(f"The console is at {link}")
            say("Retry the invoices that failed, fork guide.advise, or talk to `weekend`.")
            say("Ctrl+C stops it.")
            if browser:
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            await server.serve([listener])
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default, any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    options = parser.parse_args()
    try:
        sys.exit(asyncio.run(main(options.port, not options.no_browser)))
    except (PerdureError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
