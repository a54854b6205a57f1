"""`erc corpora`."""

from typing import Annotated

import typer


def corpora(
    name: Annotated[str | None, typer.Argument(help="Show all that is known about this corpus.")] = None,
) -> None:
    """List the named corpora, and which of them are at hand."""
    from rich.table import Table

    from erc_jax.data.corpora import CORPORA, facts
    from erc_jax.data.corpora.copies import how_to_get, status
    from erc_jax.terminal import printable, results, say

    if name is None:
        table = Table("Corpus", "Lang.", "Labels", "Headline metric", "Files", box=None, pad_edge=False)
        for corpus in CORPORA.values():
            table.add_row(corpus.name, corpus.language, str(len(corpus.task.labels)), corpus.headline, status(corpus))
        results.print(table)
        say(
            "\nYour copies go in $ERC_CORPORA. `erc corpora NAME` gives the licence, the citation and where to get one."
        )
        return

    corpus = facts(name)
    kind = "several a turn" if corpus.task.multi_label else "one a turn"
    details = {
        corpus.name: corpus.description,
        "Language": corpus.language,
        "Labels": f"{', '.join(corpus.task.labels)} ({kind}{', with intensities' if corpus.task.intensity else ''})",
        "Headline metric": corpus.headline,
        "Licence": corpus.licence,
        "Citation": corpus.citation,
        "Note": corpus.note,
        "Files": status(corpus),
        "Your own copy": "" if corpus.bundled else how_to_get(corpus),
    }
    for heading, value in details.items():
        if value:
            results.print(printable(f"{heading}: {value}"), soft_wrap=True)
