import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests import toys

# Tiny models spend their time compiling. Set here, this also reaches the commands that tests start.
os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_backend_optimization_level=0"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the workers share a GPU

# A shell starts background jobs with Ctrl-C ignored, which the runs that tests interrupt would respect.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ERC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("ERC_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set ERC_CORPORA to a folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def toy_transformer(tmp_path_factory):
    return str(toys.write_transformer(tmp_path_factory.mktemp("transformer")))


@pytest.fixture(scope="session")
def toy_vectors(tmp_path_factory):
    return str(toys.write_word_vectors(tmp_path_factory.mktemp("vectors") / "toy.vec"))


@pytest.fixture(scope="session")
def toy_generator(tmp_path_factory):
    from tests.toy_generator import write_generator

    return str(write_generator(tmp_path_factory.mktemp("generator")))


@pytest.fixture(scope="session")
def toy_settings(toy_transformer, toy_vectors, toy_generator):
    """For each way of putting the parts together: the system, and settings that make it tiny."""
    window = {"context.width": 16, "context.inner": 32, "context.window": 3, "head.hidden": 16, "train.rate": 0.01}
    window |= {"head.dropout": 0.1, "context.dropout": 0.1}
    learned = window | {"encoder.subwords": 60, "encoder.subword_width": 16, "encoder.subword_dropout": 0.0}
    learned |= {"encoder.vector_dropout": 0.1}
    transformer = {"encoder.pretrained": toy_transformer, "encoder.row_tokens": 24}
    tuned = transformer | {"encoder.fine_tune": True, "train.encoder_rate": 0.01, "train.rate": 0.01}
    words = {"encoder.fasttext": toy_vectors, "encoder.subwords": 0, "encoder.vector_dropout": 0.0}
    whole = {"context.width": 16, "context.dropout": 0.05, "head.dropout": 0.05, "train.rate": 0.02}
    whole |= {"train.shards": 4, "train.shard_turns": 12}
    cmn, whole = whole | words | {"context.window": 3}, whole | {"context.stretch": 40, "head.hidden": 16}
    in_dialogue = transformer | {"encoder.view": "dialogue", "encoder.carry_tokens": 10, "encoder.subwords": 0}
    recurrent = {"encoder.subwords": 60, "encoder.subword_width": 16, "encoder.recurrent_width": 16}
    recurrent |= {"encoder.row_tokens": 24, "encoder.subword_dropout": 0.0, "train.rate": 0.01, "train.shards": 8}
    futures = {"futures.model": toy_generator, "futures.tokens": 2, "context.areas": "c,s,pf", "context.window": 3}
    pooled = {"encoder.carry_tokens": 10, "encoder.pooled_share": 0.5}
    attention = {"context.width": 64, "train.rate": 0.005}  # narrower, it tells the earlier turns apart only by luck
    steps = {"train.shards": 2, "train.microbatches": 1}
    return {
        "bclstm": ("bclstm", whole | words | {"context.layers": 1}),
        "bclstm_att": ("bclstm_att", whole | words | {"context.layers": 1}),
        "cmn": ("cmn", cmn),
        "dialoguernn": ("dialoguernn", whole | words | {"context.inner": 16}),
        "dialoguegcn": ("dialoguegcn", whole | words | {"context.layers": 1, "context.inner": 8}),
        "dagerc": ("dagerc", whole | in_dialogue | {"context.layers": 1, "encoder.vector_dropout": 0.0}),
        "cutec": ("cutec", recurrent | {"encoder.recurrent_layers": 1}),
        "emohind": ("emohind", tuned),
        "emotionflow": (
            "emotionflow",
            tuned | steps | {"encoder.row_tokens": 32, "encoder.window": 2, "train.crf_rate": 0.03},
        ),
        "ercmc": ("ercmc", tuned | steps | futures | {"context.heads": 2, "encoder.readout": "mean"}),
        "onepass-crf": ("onepass", tuned | pooled | {"head.crf": True, "context.stretch": 12}),
        "cftrans": ("cftrans", learned | transformer),
        "catrans": ("catrans", learned | attention | {"encoder.fasttext": toy_vectors, "encoder.row_tokens": 24}),
        "cftrans-tuned": ("cftrans", window | tuned | {"encoder.subwords": 0}),
        "onepass": ("onepass", tuned | pooled | {"train.shards": 4}),
    }
