"""The `erc` command."""

import os
import sys
from collections.abc import Callable

import typer

from erc_jax import hosts
from erc_jax.commands.chat import chat
from erc_jax.commands.compare import compare
from erc_jax.commands.convert import convert
from erc_jax.commands.corpora import corpora
from erc_jax.commands.evaluate import evaluate
from erc_jax.commands.inspect import inspect
from erc_jax.commands.predict import predict
from erc_jax.commands.serve import serve
from erc_jax.commands.sweep import sweep
from erc_jax.commands.train import train
from erc_jax.commands.translate import translate
from erc_jax.errors import ErcError

app = typer.Typer(
    help="Emotion recognition in conversations.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, which hold chats
    rich_markup_mode=None,
)
for command in (train, evaluate, predict, chat, serve, sweep, compare, inspect, convert, corpora, translate):
    app.command()(command)


def run(job: Callable[[], object]) -> None:
    """Runs an entry point, and turns a user's mistake into one message and a non-zero status."""
    # JAX would take three quarters of a GPU at once, and leave too little for a second command.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        with hosts.together():
            job()
    except (ErcError, OSError) as error:
        from erc_jax.terminal import say

        say(f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def main() -> None:
    run(app)
