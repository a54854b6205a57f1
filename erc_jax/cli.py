"""The `erc` command."""

import sys
from collections.abc import Callable

import typer

from erc_jax.errors import ErcError

app = typer.Typer(
    help="Emotion recognition in conversations.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, which hold chats
    rich_markup_mode=None,
)


@app.callback()
def _group() -> None:
    pass


def run(job: Callable[[], object]) -> None:
    """Runs an entry point, and turns a user's mistake into one message and a non-zero status."""
    try:
        job()
    except (ErcError, OSError) as error:
        from erc_jax.terminal import say

        say(f"Error: {error}")
        sys.exit(1)


def main() -> None:
    run(app)
