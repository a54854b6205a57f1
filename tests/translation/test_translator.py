"""The real libraries, on tiny models with random weights, laid out like the published ones."""

import io
import json
import sys

import pytest
import sentencepiece

from erc_jax.errors import ErcError

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")

from erc_jax.translation.translator import Translator  # noqa: E402

SENTENCES = ["we are so happy to see the garden", "hello there", "so sad"]
SIZES = {"vocab_size": 160, "d_model": 16, "max_position_embeddings": 96, "init_std": 0.5} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
}


def build(folder, family, pieces_files, tokenizer_config, **config):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*SENTENCES, "</>"]), model_writer=pieces, model_type="char", minloglevel=2
    )
    for name in pieces_files:
        (folder / name).write_bytes(pieces.getvalue())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(SENTENCES)) - {" "})]
    if family == "marian":  # its tokenizer must know every id that the model can give
        tokens += [f"word{number}" for number in range(len(tokens), SIZES["vocab_size"])]
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family, **SIZES, pad_token_id=1, eos_token_id=2, decoder_start_token_id=2, **config
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.update(num_beams=5, max_length=200, early_stopping=True, forced_eos_token_id=2)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    new, pieces = tmp_path_factory.mktemp, ["sentencepiece.bpe.model"]
    pair = {"source_lang": "en", "target_lang": "hi"}
    return {
        "mbart50": build(new("mbart50"), "mbart", pieces, {"tokenizer_class": "MBart50Tokenizer"}),
        "mbart25": build(new("mbart25"), "mbart", pieces, {"tokenizer_class": "MBartTokenizer"}),
        "m2m100": build(new("m2m100"), "m2m_100", pieces, {}),
        "marian": build(new("marian"), "marian", ["source.spm", "target.spm"], pair, decoder_vocab_size=160),
    }


@pytest.mark.parametrize(("family", "source", "target"), [("mbart50", "ur_PK", "hi_IN"), ("m2m100", "ur", "hi")])
def test_languages_and_confidence_match_the_documented_recipe(models, family, source, target):
    tokenizer = transformers.AutoTokenizer.from_pretrained(models[family], src_lang=source)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(models[family])
    inputs = tokenizer("so sad", return_tensors="pt")
    assert inputs.input_ids[0, 0] == tokenizer.lang_code_to_id[source] != tokenizer.unk_token_id
    tokens = model.generate(
        **inputs,
        forced_bos_token_id=tokenizer.lang_code_to_id[target],
        forced_eos_token_id=None,
        num_beams=1,
        max_length=3 * inputs.input_ids.shape[1] + 17,
    )
    scores = model(**inputs, decoder_input_ids=tokens[:, :-1]).logits[0].log_softmax(-1)
    chosen = scores[range(len(scores)), tokens[0, 1:]][1:]

    (found,) = Translator(models[family], "ur", "hi")(["so sad"])
    assert found.text == tokenizer.decode(tokens[0, 2:], skip_special_tokens=True).strip()
    assert found.confidence == pytest.approx(chosen.mean().exp().item(), rel=1e-4)
    for other in [("en", "hi"), ("ur", "de")]:
        assert Translator(models[family], *other)(["so sad"])[0].confidence != pytest.approx(found.confidence, rel=1e-4)


@pytest.mark.parametrize("family", ["mbart50", "m2m100", "marian"])
def test_a_result_does_not_depend_on_its_batch(models, family):
    translator = Translator(models[family], "en", "hi")
    for sentence, together in zip(SENTENCES, translator(SENTENCES), strict=True):
        (alone,) = translator([sentence])
        assert together == (alone.text, pytest.approx(alone.confidence, rel=1e-3), alone.fault)


def test_nothing_is_lost_silently(models):
    translator = Translator(models["mbart50"], "en", "hi")
    endless, unknown = translator(["so sad", "so ऋ"])
    assert "did not end" in endless.fault
    assert "unknown to the model" in unknown.fault
    with pytest.raises(ErcError, match="at most 96"):
        translator(["so sad " * 20])


@pytest.mark.parametrize(
    ("family", "target", "message"),
    [
        ("mbart50", "xx", "no language 'xx'. It has af, ar, .* hi, .* ur,"),
        ("marian", "ur", "translates en to hi"),
        ("mbart25", "hi", "not an mBART-50"),
    ],
)
def test_a_model_that_cannot_do_the_job_is_refused(models, family, target, message):
    with pytest.raises(ErcError, match=message):
        Translator(models[family], "en", target)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(ErcError, match="Cannot load the model"):
        Translator(str(tmp_path), "en", "hi")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.delitem(sys.modules, "erc_jax.translation.translator")
    with pytest.raises(ErcError, match="`translate` extra"):
        __import__("erc_jax.translation.translator")
