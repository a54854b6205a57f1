"""`erc serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import erc_jax
from erc_jax.commands.options import ModelPath, PrecisionOption
from erc_jax.errors import ErcError


def serve(
    model: ModelPath,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token_file: Annotated[Path | None, typer.Option(help="A file with the token, in place of $ERC_TOKEN.")] = None,
    public_url: Annotated[
        list[str] | None, typer.Option(help="Where users reach the server by name or through a proxy. Needs a token.")
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=NUMBER", help="Changes a limit, as in live=100.")
    ] = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Serve a model over HTTP and a WebSocket, with a page to try it on."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "websockets"))):
        raise ErcError("Serving needs FastAPI, uvicorn and websockets: install erc-jax with its `serve` extra.")
    from erc_jax.serving.access import settle_access
    from erc_jax.serving.app import create_app, warm_up
    from erc_jax.serving.limits import parse_limits
    from erc_jax.serving.server import create_server, listen, resolve
    from erc_jax.terminal import say

    limits, address = parse_limits(limit or ()), resolve(host)
    access = settle_access(host, address, public_url or (), token_file)
    with listen(address, port) as listener:  # first, so that a port in use is found before the long wait
        loaded = erc_jax.load(model, precision=precision)
        say("Compiling...")
        server = create_server(create_app(warm_up(loaded), access, limits), limits)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        say(f"Ready at {url}{' (with the token)' if access.token else ''}. Ctrl-C stops it.")
        server.run([listener])
