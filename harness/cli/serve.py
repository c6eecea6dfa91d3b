"""`perdure serve`: the HTTP API and the console."""

import asyncio
import secrets
import signal
import sys
from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.cli.options import Target, with_target
from perdure.cli.output import say
from perdure.storage.settings import Settings

app = typer.Typer()

_DEFAULT = Settings()


@app.command()
@with_target
def serve(
    target: Target,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    connections: Annotated[
        int, typer.Option(metavar="N", help="The size of the database pool.")
    ] = _DEFAULT.connections,
    max_value_bytes: Annotated[
        int, typer.Option(metavar="N", help="The largest value that may be sent.")
    ] = _DEFAULT.max_value_bytes,
) -> None:
    """Serve the HTTP API and the console. The token is $PERDURE_TOKEN, or else a new one."""
    # Imported late, because they are optional and slow to load.
    from perdure.web import create_app
    from perdure.web._access import TOKEN_VARIABLE, token_in_environment
    from perdure.web._server import serving

    given = token_in_environment()
    token = given or secrets.token_urlsafe(32)
    settings = target.settings(connections=connections, max_value_bytes=max_value_bytes)

    async def run() -> None:
        stop = asyncio.Event()
        async with (
            Harness.open(target.url, settings=settings, migrate=False) as harness,
            serving(create_app(harness, token=token), host, port) as address,
        ):
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            if given:
                say(f"Serving at {address.url}/ with the token in ${TOKEN_VARIABLE}.")
            else:
                say(f"Serving at {address.url}/?token={token}")
            sys.stdout.flush()
            await stop.wait()

    target.require_server()
    asyncio.run(run())
