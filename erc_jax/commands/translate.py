"""`erc translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from erc_jax.commands.options import Columns
from erc_jax.errors import ErcError

MBART_50 = "facebook/mbart-large-50-many-to-many-mmt"


def _model_name(name: str) -> str:
    # A folder is remembered by its full path, so that a job resumes from any working directory.
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def translate(
    data: Annotated[str, Argument(help="A corpus' name, a file, or a folder of train, dev and test files.")],
    target: Annotated[str, Option("--to", help="The language to translate into, such as hi or ur.")],
    output: Annotated[Path, Option(help="The .jsonl file to write.", dir_okay=False)],
    source: Annotated[str, Option("--from", help="The language of DATA.")] = "en",
    model: Annotated[str, Option(help="A translation model: a Hub name or a folder.")] = MBART_50,
    second_model: Annotated[str | None, Option(help="A model for sentences that the first is unsure of.")] = None,
    threshold: Annotated[float, Option(min=0, max=1, help="The confidence below which a sentence is in doubt.")] = 0.7,
    shorthand: Annotated[
        Path | None, Option(help="Lines of `plz = please`, used in place of the built-in English list.")
    ] = None,
    batch_size: Annotated[int, Option(min=1, help="Sentences translated at a time.")] = 16,
    columns: Columns = None,
) -> None:
    """Translate a corpus with a local model, keeping ids, speakers, labels and emoji.

    Repeat the command to resume it, or to merge the corrections made in its review file.
    """
    from erc_jax.data.sources import load_splits
    from erc_jax.terminal import say
    from erc_jax.translation.job import Settings, translate_splits
    from erc_jax.translation.review import review_files
    from erc_jax.translation.shorthand import ENGLISH, read_shorthand

    # hi_IN, as mBART's own documents write it, and hi-IN both mean hi.
    source, target = (code.lower().replace("-", "_").partition("_")[0] for code in (source, target))
    if source == target:
        raise ErcError(f"--from and --to are both {source!r}.")
    if output.suffix != ".jsonl":
        raise ErcError(f"{output}: the output is JSON Lines, so its name must end in .jsonl.")
    shorthand = shorthand or (ENGLISH if source == "en" else None)
    models = tuple(_model_name(name) for name in (model, second_model) if name is not None)
    settings = Settings(source, target, models, threshold, read_shorthand(shorthand) if shorthand else {})

    summary = translate_splits(load_splits(data, columns).splits, settings, output, batch_size)
    say(f"Wrote {output}: {summary.texts:,} distinct texts, {summary.corrected:,} of them corrected.")
    if summary.to_review:
        review = review_files(output)[-1]
        say(f"In doubt: {summary.to_review:,}. To correct any, fill in `correction` in {review} and run this again.")
