"""`perdure serve`: the HTTP API and the console."""

import asyncio
import secrets
import signal
import sys
from typing import Annotated
from urllib.parse import quote

import typer

from perdure._harness import Harness
from perdure.cli.options import DEFAULT_SCHEMA, DatabaseOption, PoolerOption, SchemaOption, Target
from perdure.cli.output import say

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Serve the HTTP API and the console. The token is $PERDURE_TOKEN, or else a new one."""
    # Imported late, because they are optional and slow to load.
    from perdure.web import create_app
    from perdure.web._access import TOKEN_VARIABLE, token_in_environment
    from perdure.web._server import serving

    given = token_in_environment()
    token = given or secrets.token_urlsafe(32)

    async def run(harness: Harness) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(create_app(harness, token=token), host, port) as address:
            if given:
                say(f"Serving at {address.url}/ with the token in ${TOKEN_VARIABLE}.")
            else:
                say(f"Serving at {address.url}/?token={quote(token)}")
            sys.stdout.flush()
            await stop.wait()

    Target(database, schema, pooler).on_harness(run)
