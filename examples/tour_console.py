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
from typing import Any

import tour_bank as bank
import uvicorn
from tour import EXAMPLES
from tour import main as take_the_tour
from tour_planner import planner
from tour_shop import CARDS, checkout, payment
from tour_support import open_store, say

from perdure import Harness, PerdureError, Task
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
    """The tour finishes all that it starts. Request ids keep a second visit from adding more."""
    await harness.start(checkout, CARDS, request_id="console-checkout")
    await harness.start("report.monthly", {"month": "May"}, request_id="console-blocked")
    conversation = await harness.conversation("weekend", responder=planner)
    for wish in WISHES:
        await conversation.submit(wish, request_id=wish)


async def main(port: int, browser: bool) -> int:
    async with open_store(*tasks_of_the_examples()) as harness:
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
            await leave_something_to_do(harness)
            link = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
            say(f"The console is at {link}")
            say("Open guide.advise and fork it before `write`, or talk to `weekend`.")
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
