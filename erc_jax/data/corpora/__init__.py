"""The named corpora. Each module holds one corpus' facts and parsing; TFDS is imported only to load one."""

from erc_jax.data.corpora import (
    dailydialog,
    emocontext,
    emohind,
    emoinhindi,
    emorynlp,
    goemotions,
    iemocap,
    masac,
    meld,
    urdu_tweets,
)
from erc_jax.data.corpora.corpus import Corpus, Splits
from erc_jax.data.dialogue import Dataset
from erc_jax.data.splits import complete_splits
from erc_jax.errors import ErcError

CORPORA = {
    corpus.name: corpus
    for corpus in (
        emoinhindi.SAMPLE,
        meld.MELD,
        meld.MELD_2019,
        emorynlp.EMORYNLP,
        emorynlp.EMORYNLP_JSON,
        emorynlp.EMORYNLP_DIALOGUE_JSON,
        dailydialog.DAILYDIALOG,
        iemocap.IEMOCAP,
        emocontext.EMOCONTEXT,
        goemotions.GOEMOTIONS,
        emoinhindi.EMOINHINDI,
        emohind.EMOHIND,
        emohind.EMOHIND_PARTIAL,
        masac.MASAC,
        emocontext.CUTEC,
        urdu_tweets.URDU_TWEETS,
    )
}


def is_corpus(name: str) -> bool:
    return name in CORPORA


def facts(name: str) -> Corpus:
    if not is_corpus(name):
        raise ErcError(f"There is no corpus called {name!r}. The corpora are: {', '.join(CORPORA)}.")
    return CORPORA[name]


def language(name: str) -> str:
    """The corpus' language: en, hi, ur or hi-Latn."""
    return facts(name).language


def published_splits(name: str) -> Splits:
    """Only the splits that the corpus' files give, with nothing held out."""
    from erc_jax.data.corpora.copies import find_copy

    corpus = facts(name)
    copy = find_copy(corpus)  # first, so that a missing copy is reported at once

    from erc_jax.data.corpora.builder import build_and_read

    return build_and_read(corpus, copy)


def load_corpus(name: str) -> Dataset:
    """The corpus in three splits, ready to train on."""
    from erc_jax.data.corpora.copies import how_to_get

    corpus, splits = facts(name), published_splits(name)
    if "train" not in splits:
        raise ErcError(f"This copy of {name} has no training file. {how_to_get(corpus)}")
    train, dev, test = complete_splits(**splits, dev_share=corpus.held_out, test_share=corpus.held_out)
    return Dataset(name, corpus.task, train, dev, test, corpus.headline, corpus.note, corpus.licence, corpus.citation)
