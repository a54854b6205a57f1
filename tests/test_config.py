import dataclasses
import itertools
import re
from pathlib import Path

import jax
import numpy as np
import pytest

from erc_jax import ErcError
from erc_jax.config import MULTILINGUAL, read_settings, systems
from erc_jax.config_rules import KEYS
from erc_jax.training.learner import Learner, with_head
from erc_jax.training.loop import Trainer
from tests import toys
from tests.toy_generator import write_generator


def read(system="cftrans", data="meld", *overrides, variant=None):
    return read_settings(system, data, variant=variant, overrides=overrides)


def test_defaults_follow_the_data():
    encoders = {data: read("cftrans", data).encoder for data in ("sample", "emoinhindi", "meld", "chats.csv")}
    assert [(each.pretrained, each.fasttext) for each in encoders.values()] == [
        (None, None),
        (None, "hi"),
        (MULTILINGUAL, None),
        (MULTILINGUAL, None),
    ]
    assert read("onepass", "meld").encoder.pretrained == "FacebookAI/roberta-base"
    assert (
        read("onepass", "masac").encoder.pretrained == read("onepass", "chats.csv").encoder.pretrained == MULTILINGUAL
    )


@pytest.mark.parametrize("system", ["cftrans", "catrans"])
def test_the_paper_variant_has_the_papers_settings(system):
    paper = read(system, "emoinhindi", variant="paper")
    assert (paper.encoder.fasttext, paper.encoder.subwords, paper.context.window, paper.context.layers) == (
        "hi",
        0,
        6,
        2,
    )
    assert (paper.train.rate, paper.train.shards * paper.train.shard_turns, paper.train.epochs) == (0.003, 32, 30)
    assert (paper.head.dropout, paper.context.readout) == (0.3, "mean")


def test_naming_an_encoder_switches_to_it():
    assert read("cftrans", "emoinhindi", "encoder.pretrained=x").encoder.fasttext is None
    assert read("cftrans", "meld", "encoder.fasttext=en").encoder.pretrained is None
    both = read("cftrans", "meld", "encoder.fasttext=en", "encoder.pretrained=x").encoder
    assert (both.fasttext, both.pretrained) == ("en", "x")
    assert read("cftrans", "meld", "encoder.pretrained=null").encoder.pretrained is None


def test_an_encoder_that_cannot_learn_to_pool_early_does_not():
    assert read("onepass", "meld").encoder.pools_early
    assert not read("onepass", "meld", "encoder.fine_tune=false").encoder.pools_early


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.epoch=3", "Did you mean train.epochs"),
        ("train.epochs", "KEY=VALUE"),
        ("train.epochs=0", "whole number of at least 1"),
        ("train.epochs=2.5", "whole number"),
        ("train.rate=nan", "a number"),
        ("head.dropout=1", "from 0 to 0.99"),
        ("encoder.fine_tune=maybe", "true or false"),
        ("context.kind=lstm", "one of none, fourier, attention"),
        ("context.heads=2", "no effect unless context.kind is attention"),
        ("encoder.remat=true", "no effect unless encoder.fine_tune"),
        ("encoder.question=cloze", "needs encoder.pretrained and encoder.view=window"),
        ("context.areas=c,x", "some of c, s, pf and rf"),
        ("head.decoder=viterbi", "no effect unless head.crf"),
        ("train.microbatches=3", "multiple of"),
    ],
)
def test_a_bad_setting_is_explained(override, message):
    with pytest.raises(ErcError, match=message):
        read("cftrans", "meld", override)


def test_a_users_config_file(tmp_path):
    path = tmp_path / "mine.py"
    source = "from erc_jax.config import *\ndef get_config(_):\n c = base_config()\n c.encoder.{} = 9\n return c"
    path.write_text(source.format("subwords"))
    assert read(str(path)).encoder.subwords == 9
    path.write_text(source.format("subword"))
    with pytest.raises(ErcError, match=r"mine.py.*subword"):
        read(str(path))
    with pytest.raises(ErcError, match="neither a system"):
        read("cftran")
    with pytest.raises(ErcError, match="no variant 'papers'"):
        read(variant="papers")


def test_the_manual_lists_every_key_and_system():
    manual = (Path(__file__).parents[1] / "docs/configuration.md").read_text()
    assert set(re.findall(r"^\| `([a-z_.]+)` \|", manual, re.MULTILINE)) >= {*KEYS, *systems()}


CHANGES = {
    "cftrans": "seed=1 precision=bfloat16 encoder.pretrained=null encoder.fasttext={vectors} encoder.subwords=30 "
    "encoder.ngrams=0 encoder.vector_dropout=0.6 "
    "encoder.subword_width=8 encoder.subword_dropout=0.5 encoder.row_tokens=8 encoder.fine_tune=true "
    "context.kind=none context.window=2 context.layers=1 context.width=8 context.inner=8 context.dropout=0.5 "
    "context.readout=mean context.mixing=plain head.hidden=8 head.dropout=0.6 head.intensity=squared "
    "head.single_label=true train.epochs=9 train.shards=2 train.shard_turns=4 train.microbatches=2 train.rate=0.1 "
    "train.subword_rate=0.1 train.warmup=0.5 train.decay=none train.weight_decay=0.5 train.clip=0.001 "
    "head.class_weights=sad:3",
    "catrans": "context.heads=2",
    "cutec": "encoder.recurrent=rnn encoder.recurrent_layers=2 encoder.recurrent_width=8 encoder.bidirectional=true "
    "encoder.window=2",
    "dialoguernn": "context.match=true context.bidirectional=true context.stretch=4",
    "emotionflow": "encoder.question=direct head.crf=false train.crf_rate=0.5",
    "ercmc": "context.areas=c,pf context.signals=h context.positions=learned encoder.readout=first "
    "futures.tokens=1 futures.decoding=sampled futures.model={generator}",
    "onepass": "encoder.view=turn encoder.carry_tokens=0 encoder.dropout=0.5 encoder.freeze_embeddings=false "
    "encoder.freeze_layers=1 encoder.remat=true train.encoder_rate=0.1 train.layer_decay=0.5 "
    "encoder.end_marks=true encoder.pooled_share=0",
}


def behaviour(config, *overrides):
    """A run's step as a program, with the examples that it is given."""
    settings = read(str(config), "toy", *overrides, variant="tiny")
    dataset = toys.dataset(20, multi_label=config.stem != "emotionflow")
    long = dataclasses.replace(dataset.train[0].turns[0], text="so " * 9)
    dataset.train.append(dataclasses.replace(dataset.train[0], turns=(long,)))
    dataset = with_head(dataset, settings)
    trainer = Trainer(Learner.create(dataset, settings), dataset)
    steps = list(trainer.examples.epoch(1))
    program = trainer.step.lower(trainer.state, trainer.frozen, *steps[0]).as_text()
    return program, [np.asarray(array).tobytes() for array in jax.tree.leaves(steps)]


@pytest.mark.parametrize("kind", CHANGES)
def test_every_key_has_an_effect(kind, toy_settings, toy_vectors, tmp_path):
    system, settings = toy_settings[kind]
    path = tmp_path / f"{kind}.py"
    path.write_text(
        "from erc_jax.config import shipped_config\n"
        f"get_config, VARIANTS = shipped_config({system!r})['get_config'], {{'tiny': {settings!r}}}"
    )
    before, generator = behaviour(path), write_generator(tmp_path, layers=1)
    assert behaviour(path) == before
    for change in CHANGES[kind].split():
        assert behaviour(path, change.format(vectors=toy_vectors, generator=generator)) != before, change


def test_every_key_is_tried():
    tried = {change.partition("=")[0] for change in itertools.chain(*map(str.split, CHANGES.values()))}
    # These leave the step as it is, and are tried with the loop, the decisions, the CRF and so on.
    elsewhere = {"train.patience", "train.checkpoint_minutes", "train.shard_weights", "head.priors", "head.decoder"}
    assert set(KEYS) - tried == elsewhere | {"train.teacher_share", "head.lexicon"}
