"""The rows of docs/results.md: each one's command, its aim, and what was published."""

import shlex
from string import Template
from typing import NamedTuple

from erc_jax.config import MULTILINGUAL


def _set(*settings):
    return " ".join(f"--set {setting}" for setting in settings)


_SMALL = "encoder.pretrained=sentence-transformers/all-MiniLM-L6-v2"
_BRIEF = (
    "train.encoder_rate=2.5e-4",
    "train.layer_decay=0.8",
    "train.epochs=2",
    "train.decay=linear",
    "train.warmup=0.1",
)
_XLMR = (
    "encoder.pretrained=FacebookAI/xlm-roberta-base",
    "encoder.freeze_layers=3",
    "train.encoder_rate=7e-5",
    "train.epochs=3",
)
_LARGE = (
    "encoder.pretrained=FacebookAI/roberta-large",
    "encoder.freeze_layers=6",
    "encoder.pooled_share=0.125",
    "train.encoder_rate=5e-5",
    "train.layer_decay=0.93",
)
OPTIONS = {
    "BF16": _set("precision=bfloat16"),
    "SMALL": _set(_SMALL),
    "MULTILINGUAL": _set(f"encoder.pretrained={MULTILINGUAL}"),
    "XLMR": _set(*_XLMR),
    "LARGE": _set(*_LARGE),
    "BRIEF": _set("precision=bfloat16", *_BRIEF),
}

FLOORS = {
    "meld": 56.1,
    "emorynlp": 31.7,
    "dailydialog": 46.7,
    "goemotions": 41.3,
    "masac": 38.7,
    "urdu_tweets": 62.1,
    "emohind_partial": 82.7,
}


class Row(NamedTuple):
    name: str
    command: str  # what follows `erc train`
    published: str = ""
    aim: float = 0

    @property
    def words(self):
        return shlex.split(Template(self.command).substitute(OPTIONS))


def _frozen(system, published=""):
    return Row(f"small-{system}", f"{system} meld $SMALL", published)


def _tuned(name, options="", published=""):
    return Row(f"small-{name}", f"{name.partition('-')[0]} meld $SMALL $BRIEF {options}".strip(), published)


def _cell(name):
    options = _set(f"encoder.recurrent={name.removeprefix('bi')}", *["encoder.bidirectional=true"] * (name[:2] == "bi"))
    return Row(f"cutec-{name}", f"cutec urdu_tweets {options}")


_CONTEXTS = {"": "", "-six": " --set context.window=6", "-none": " --set context.kind=none"}
_FUTURES = _set("futures.model=distilbert/distilgpt2", "futures.tokens=16")
_ONE_EPOCH = _set("train.epochs=1", "train.shards=4")
_TWO_EPOCHS = _set("train.epochs=2", "train.shards=4")
_UPPER_HALF = _set("encoder.freeze_layers=6", "train.encoder_rate=1e-4", "train.rate=3e-3", "train.epochs=2")
_HALF_FROZEN = _set("encoder.freeze_layers=6", "train.encoder_rate=1.2e-4")
_LONGER = _set("encoder.freeze_layers=4", "train.epochs=4")
_LEXICON = _set("head.lexicon=true")
_NO_LEXICON = _set("head.lexicon=false")
_TEACHER = "--teacher runs/results/onepass-meld/seed-0"
_LARGE_TEACHER = "--teacher runs/results/large-meld/seed-0"

TABLES = {
    "onepass": [
        Row("onepass-meld", "onepass meld $BF16", "65.05: EmotionFlow, which also reads later turns", 65.05),
        Row("onepass-meld-float32", "onepass meld", aim=63.5),
        Row("onepass-meld-alone", "onepass meld --set encoder.view=turn", "64.06: with roberta-large"),
        Row("large-meld", "onepass meld $LARGE $BF16", "65.64: ERCMC, with generated futures"),
        Row("taught-meld", f"onepass meld $BF16 {_LARGE_TEACHER}", aim=65.05),
        Row("student-meld", f"onepass meld --variant small $BF16 {_TEACHER}"),
        Row("untaught-meld", "onepass meld --variant small"),
        Row("onepass-emorynlp", "onepass emorynlp $BF16", "39.34: ERCMC, with roberta-large", 39.3),
        Row("onepass-emorynlp-longer", f"onepass emorynlp {_LONGER} {_LEXICON}", aim=39.3),
        Row(
            "onepass-dailydialog",
            f"onepass dailydialog --variant small $BF16 {_ONE_EPOCH}",
            "59.92: ERCMC, with roberta-large",
            57,
        ),
        Row("onepass-dailydialog-base", f"onepass dailydialog {_ONE_EPOCH} {_HALF_FROZEN} {_LEXICON}", aim=57),
        Row(
            "onepass-dailydialog-longer", f"onepass dailydialog --variant small $BF16 {_TWO_EPOCHS} {_LEXICON}", aim=57
        ),
        Row(
            "onepass-goemotions",
            f"onepass goemotions $MULTILINGUAL $BF16 {_ONE_EPOCH} --set train.encoder_rate=2e-4",
            "46: BERT-base",
            50,
        ),
        Row("onepass-masac", "onepass masac", aim=45),
        Row("onepass-masac-xlmr", "onepass masac $XLMR $BF16 --set train.epochs=5", aim=45),
        Row("onepass-masac-no-lexicon", f"onepass masac $BF16 {_NO_LEXICON}"),
        Row("onepass-masac-subwords", f"onepass masac {_NO_LEXICON} --set encoder.subwords=4000"),
    ],
    "meld": [
        _tuned("onepass"),
        _tuned("onepass-alone", "--set encoder.view=turn"),
        _tuned("emotionflow", published="65.05: roberta-base, by Viterbi"),
        _tuned("emotionflow-no-crf", "--variant no_crf", "63.70: roberta-base"),
        _tuned("emotionflow-no-question", "--variant no_question", "63.55: roberta-base, by Viterbi"),
        _tuned("ercmc", "--set context.areas=c,s", "65.21: roberta-large"),
        _tuned("ercmc-pf", _FUTURES, "65.64: roberta-large, with DialoGPT's futures"),
        _tuned("ercmc-rf", "--set context.areas=c,s,rf", "65.43: roberta-large"),
        _tuned("emohind"),
        _tuned("cutec"),
        _frozen("cftrans"),
        Row("small-cftrans-none", "cftrans meld $SMALL --set context.kind=none"),
        _frozen("catrans"),
        _frozen("bclstm"),
        _frozen("bclstm_att"),
        _frozen("cmn"),
        _frozen("dialoguernn", "57.03: both directions, on a CNN's features"),
        _frozen("dialoguegcn", "58.10: on a CNN's features"),
        _frozen("dagerc", "63.65: on a fine-tuned roberta-large"),
    ],
    "cftrans": [
        *(
            Row(f"cftrans-{data}{name}", f"cftrans {data}{options}")
            for data in ("dailydialog", "masac")
            for name, options in _CONTEXTS.items()
        ),
        Row("cftrans-meld", "cftrans meld"),
        Row("cftrans-sample", "cftrans sample"),
    ],
    "texts": [
        Row("emohind-partial-brief", "emohind emohind_partial $MULTILINGUAL $BRIEF --set encoder.readout=mean"),
        Row(
            "emohind-partial",
            f"emohind emohind_partial $MULTILINGUAL {_UPPER_HALF} --set encoder.readout=mean",
            "92: multilingual BERT, on the whole corpus",
            87,
        ),
        *map(_cell, ("rnn", "lstm", "bilstm", "gru", "bigru")),
        Row("cftrans-urdu", "cftrans urdu_tweets"),
        Row("onepass-urdu", "onepass urdu_tweets", aim=66),
        Row("onepass-urdu-no-lexicon", f"onepass urdu_tweets $BF16 {_NO_LEXICON}"),
        Row("onepass-urdu-xlmr", "onepass urdu_tweets $XLMR", aim=66),
        Row("onepass-urdu-xlmr-no-lexicon", f"onepass urdu_tweets $XLMR {_NO_LEXICON}"),
        Row("onepass-urdu-xlmr-longer", "onepass urdu_tweets $XLMR $BF16 --set train.epochs=6", aim=66),
        Row("onepass-urdu-subwords", f"onepass urdu_tweets {_NO_LEXICON} --set encoder.subwords=4000"),
    ],
    "restricted": [
        Row("emoinhindi", "cftrans emoinhindi --variant paper", "micro-F1 77"),
        Row("cutec", "cutec cutec --variant paper", "accuracy 87.28"),
        Row("emohind", "emohind emohind --variant paper", "ROC-AUC 92"),
        Row("iemocap", "ercmc iemocap --variant paper", "weighted F1 66.07"),
    ],
}
ROWS = {row.name: row for rows in TABLES.values() for row in rows}
