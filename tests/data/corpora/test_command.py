import re

import pytest

from erc_jax.commands.corpora import corpora as command
from erc_jax.data.corpora import CORPORA
from erc_jax.errors import ErcError


def test_the_list_says_which_are_at_hand(put, tiny_meld, capsys):
    for name, text in tiny_meld.items():
        put(f"meld/{name}", text)
    command()
    rows = [re.split(r"\s{2,}", line.strip()) for line in capsys.readouterr().out.splitlines()[1:]]
    files = {row[0]: row[-1] for row in rows}
    assert [row[3] for row in rows] == [corpus.headline for corpus in CORPORA.values()]
    assert list(files) == list(CORPORA)
    expected = {"sample": "bundled", "meld": "your copy", "masac": "will download", "iemocap": "needs a copy"}
    assert expected.items() <= files.items()


@pytest.mark.parametrize("name", CORPORA)
def test_one_corpus_in_full(put, capsys, name):
    command(name)
    shown = capsys.readouterr().out
    assert all(fact in shown for fact in (CORPORA[name].licence, CORPORA[name].citation, *CORPORA[name].task.labels))


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ErcError, match=r"no corpus called 'mled'.*meld"):
        command("mled")
