import json
import shutil

import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

from erc_jax import ErcError
from erc_jax.config import MULTILINGUAL
from erc_jax.models.batch import Rows
from erc_jax.models.encoders.transformer import Transformer
from erc_jax.pretrained.frozen import FrozenTransformer
from erc_jax.pretrained.hub import load_pretrained
from erc_jax.settings import EncoderSettings
from erc_jax.text.packing import Turns, lay_out

TEXTS = ["I got the job!", "मुझे बहुत डर लग रहा है 😟", "مجھے یقین نہیں آتا", "No. " * 30]


@pytest.mark.hub
@pytest.mark.parametrize("name", [MULTILINGUAL, "distilbert/distilroberta-base", "FacebookAI/xlm-roberta-base"])
def test_real_weights_match_transformers(name):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    ours, theirs = load_pretrained(name), transformers.AutoModel.from_pretrained(name).eval()
    tokens = [[*each, ours.tokenizer.end] for each in ours.tokenizer(TEXTS)]
    ids = transformers.AutoTokenizer.from_pretrained(name)(TEXTS)["input_ids"]
    assert [[ours.tokenizer.start, *each] for each in tokens] == ids
    with torch.no_grad():
        expected = [theirs(torch.tensor([each])).last_hidden_state[0].numpy() for each in ids]

    row = lay_out([[(0, each)] for each in tokens], ours.tokenizer.start)
    hidden, _ = Transformer(ours.architecture).apply({"params": ours.params}, Rows(*row[:, None, None]))
    assert_allclose(hidden[0, 0], np.concatenate(expected), atol=1e-4)
    turns = Turns([0] * len(tokens), tokens=tokens, start_mark=ours.tokenizer.start)
    vectors = FrozenTransformer(ours, EncoderSettings(), jnp.float32)(turns)
    assert_allclose(vectors, [each.mean(0) for each in expected], atol=1e-4)

    marks = ours.tokenizer(["</s> a<s> <mask><pad>"])[0]
    assert not {ours.tokenizer.start, ours.tokenizer.end, 1} & set(marks)


@pytest.fixture
def folder(toy_transformer, tmp_path):
    return shutil.copytree(toy_transformer, tmp_path / "encoder")


def rewrite(folder, change):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(change(safetensors.numpy.load_file(path)), path)


def test_old_names_and_a_prefix_give_the_same_encoder(folder, toy_transformer):
    def old(name):
        return "bert." + name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")

    rewrite(folder, lambda weights: {old(name): array for name, array in weights.items()} | {"cls.bias": np.zeros(2)})
    assert load_pretrained(str(folder)).digest == load_pretrained(toy_transformer).digest


@pytest.mark.parametrize("dtype", [np.float16, jnp.bfloat16])
def test_half_precision_weights_load(folder, toy_transformer, dtype):
    rewrite(folder, lambda weights: {name: array.astype(dtype) for name, array in weights.items()})
    half, full = load_pretrained(str(folder)), load_pretrained(toy_transformer)
    assert half.params["words"]["embedding"].dtype == np.float32
    assert_allclose(half.params["words"]["embedding"], full.params["words"]["embedding"], rtol=0.01)
    assert half.digest != full.digest


def test_all_mismatches_are_reported_together(folder):
    def spoil(weights):
        del weights["encoder.layer.0.output.dense.bias"]
        return weights | {"embeddings.LayerNorm.bias": np.zeros(3), "encoder.layer.9.x": np.zeros(1)}

    rewrite(folder, spoil)
    with pytest.raises(
        ErcError, match=r"dense.bias is missing.*LayerNorm.bias is not \(16,\).*layer.9.x is unexpected"
    ):
        load_pretrained(str(folder))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", json.dumps({"model_type": "gpt2"}), "is a gpt2 model"),
        ("config.json", "{", "not a transformer's config"),
        ("tokenizer.json", "{}", "not a readable tokenizer"),
        ("model.safetensors", "cut", "damaged"),
        ("model.safetensors", None, "has no model.safetensors"),
    ],
)
def test_a_bad_folder_is_named(folder, file, content, message):
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    with pytest.raises(ErcError, match=message):
        load_pretrained(str(folder))


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path):
    with pytest.raises(ErcError, match="neither a folder nor"):
        load_pretrained(str(tmp_path / "absent"))
