"""`erc train`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from erc_jax.allocator import keep_freed_memory
from erc_jax.commands.options import Columns

_SENTENCES = {
    "en": "That is wonderful, thank you so much!",
    "hi": "मुझे बहुत डर लग रहा है।",
    "hi-Latn": "mujhe bahut dar lag raha hai",
    "ur": "مجھے بہت ڈر لگ رہا ہے",
}


def train(
    system: Annotated[str, typer.Argument(help="onepass, cftrans or another system, or a config file.")],
    data: Annotated[str, typer.Argument(help="A corpus, a file, or a folder of train, dev and test files.")] = "sample",
    workdir: Annotated[str | None, typer.Option(help="The run's folder. By default a new one under runs/.")] = None,
    variant: Annotated[str | None, typer.Option(help="Named settings of the system, such as paper.")] = None,
    set: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Changes a config key.")] = None,
    columns: Columns = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="A trained model to go on from.")
    ] = None,
    teacher: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="A trained model to learn from. DATA then needs no labels.")
    ] = None,
) -> None:
    """Train a system, save the model and score it. The same command resumes a run that was stopped."""
    keep_freed_memory()

    from erc_jax.data.corpora import is_corpus, language
    from erc_jax.evaluation.tables import show_scores
    from erc_jax.terminal import printable, results
    from erc_jax.training.job import run_job
    from erc_jax.training.preparation import Request

    folder, _, metrics = run_job(Request(system, data, variant, set or [], columns, start, teacher), workdir)
    show_scores(metrics)
    sentence = _SENTENCES[language(data) if is_corpus(data) else "en"]
    command = shlex.join([_erc(), "predict", str(folder), "--text", sentence])
    saved = f"{folder / 'model'} and {folder / 'report.html'}"
    results.print(printable(f"\nSaved {saved}. To label a sentence:\n\n  {command}\n"), soft_wrap=True)


def _erc() -> str:
    """How to call this installation's `erc`, whether or not its environment is activated."""
    own = shutil.which("erc", path=Path(sys.executable).parent)
    if own is None or own == shutil.which("erc"):
        return "erc"
    return str(Path(own).relative_to(Path.cwd())) if Path(own).is_relative_to(Path.cwd()) else own
