"""Builds a run's reader, network, examples and first weights, from the training split alone."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from erc_jax import devices
from erc_jax.config import MULTILINGUAL
from erc_jax.data.dialogue import Dataset, Dialogue, turns_of
from erc_jax.errors import ErcError
from erc_jax.evaluation.gold import gold_of, strongest_only
from erc_jax.evaluation.weights import check_priors, class_weights
from erc_jax.inference.description import is_model
from erc_jax.inference.model import Model
from erc_jax.inference.reader import Reader
from erc_jax.inference.saved import load_model
from erc_jax.models.network import Network, Params
from erc_jax.pretrained.fasttext import WordVectors
from erc_jax.pretrained.frozen import FrozenTransformer
from erc_jax.pretrained.futures import Futures
from erc_jax.pretrained.hub import Pretrained, load_pretrained
from erc_jax.settings import Settings
from erc_jax.text.normalise import normalise
from erc_jax.text.speakers import frequent_speakers
from erc_jax.text.subwords import Subwords
from erc_jax.training.distillation import Lesson
from erc_jax.training.earlier import carried_over, encoder_of, weights_digest
from erc_jax.training.examples import Examples
from erc_jax.training.optimiser import TRANSFORMER

_MOST_UNKNOWN_TO_TOKENIZER = 0.2
_MOST_UNKNOWN_TO_FASTTEXT = 0.5
_TEXTS_CHECKED = 2000


def with_head(dataset: Dataset, settings: Settings) -> Dataset:
    """The data as the head will be taught it. Data that does not fit the head is refused."""
    task, head = dataset.task, settings.head
    task = dataclasses.replace(task, intensity=task.intensity and head.intensity != "none")
    if task.multi_label and head.single_label:
        train, dev, test = (strongest_only(split, task.neutral) for split in (dataset.train, dataset.dev, dataset.test))
        task = dataclasses.replace(task, multi_label=False)
        dataset = dataclasses.replace(dataset, train=train, dev=dev, test=test, headline="weighted_f1")
    if task.multi_label and head.crf:
        raise ErcError(
            f"A CRF gives each turn one label, and turns in {dataset.name} have several or none. "
            "Set head.crf=false, or head.single_label=true to keep each turn's strongest."
        )
    check_priors(head.priors, task)
    class_weights(head.class_weights, task.labels, np.ones(len(task.labels)))
    return dataclasses.replace(dataset, task=task)


@dataclass(frozen=True)
class Learner:
    reader: Reader
    network: Network
    pretrained: Pretrained | None
    start: Model | None = None  # the model to go on from
    lesson: Lesson | None = None

    @classmethod
    def create(
        cls, dataset: Dataset, settings: Settings, start: Path | None = None, lesson: Lesson | None = None
    ) -> "Learner":
        dtype = devices.compute_dtype(settings.precision)
        texts = [normalise(turn.text) for turn in turns_of(dataset.train)]
        model = load_model(start, settings.precision) if start else None
        if model and start:
            pretrained = encoder_of(model, start) if model.reader.tokenizer else None
            futures = model.reader.futures
            if futures:  # which are sampled with this run's seed
                futures = Futures(futures.generator, settings.futures, settings.context.futures, settings.seed, dtype)
            reader = dataclasses.replace(model.reader, settings=settings, futures=futures)
        else:
            reader, pretrained = _new_reader(dataset, texts, settings, dtype)
        _check_fit(reader, pretrained, texts[:: len(texts) // _TEXTS_CHECKED + 1])
        counts = Counter(label for turn in turns_of(dataset.train) for label in turn.labels or ())
        labels = dataset.task.labels
        weights = class_weights(settings.head.class_weights, labels, np.array([counts[label] for label in labels]))
        architecture = pretrained.architecture if pretrained and settings.encoder.fine_tune else None
        network = Network(settings, dataset.task, reader.subword_vocabulary, architecture, dtype, weights)
        return cls(reader, network, pretrained, model, lesson)

    @property
    def digests(self) -> dict[str, object]:
        """Tells apart all that a run starts from beside its settings and data."""
        words, futures = self.reader.words, self.reader.futures
        return {
            "the pretrained weights": self.pretrained and self.pretrained.digest,
            "the word vectors": words and hashlib.sha256(words.words.tobytes() + words.vectors.tobytes()).hexdigest(),
            "the generator": futures and futures.digest,
            "the model that it goes on from": self.start and weights_digest(self.start),
            "the teacher": self.lesson and self.lesson.teacher,
        }

    @property
    def sources(self) -> dict[str, str]:
        """For the model card."""
        facts = {"Started from": f"a model trained on {self.start.origin.data}"} if self.start else {}
        if lesson := self.lesson:
            labelled = f", which labelled {lesson.model_labelled:,} of the training turns" * bool(lesson.model_labelled)
            facts["Taught by"] = f"a model trained on {lesson.teachers_data}{labelled}"
        return facts

    def examples(self, train: Sequence[Dialogue]) -> Examples:
        gold = gold_of(train, self.network.task)
        if self.lesson:
            gold = gold._replace(labels=self.lesson.targets)
        return Examples(self.reader.read(train, cache=True), gold, self.network.settings)

    def first_params(self, examples: Examples) -> Params:
        batch = examples.shards.take(np.zeros(1, int))

        def draw(key: jax.Array) -> dict[str, jax.Array]:
            # The transformer's random weights are left out, so the compiler never computes them.
            params = flatten_dict(self.network.init(key, batch)["params"], sep="/")
            return {path: array for path, array in params.items() if not path.startswith(TRANSFORMER)}

        params = unflatten_dict(devices.compiled(draw)(jax.random.key(self.network.settings.seed)), sep="/")
        if self.start:
            return carried_over(params, self.network.task, self.start)
        if self.pretrained and self.network.architecture:
            params.setdefault("encoder", {})["transformer"] = self.pretrained.params
        return params


def _new_reader(
    dataset: Dataset, texts: Sequence[str], settings: Settings, dtype: Any
) -> tuple[Reader, Pretrained | None]:
    encoder, pretrained, frozen, subwords, futures = settings.encoder, None, None, None, None
    speakers: Sequence[str] = frequent_speakers(dataset.train) if encoder.names else ()
    if encoder.pretrained and is_model(path := Path(encoder.pretrained).expanduser()):
        earlier = load_model(path)
        pretrained, speakers = encoder_of(earlier, path), earlier.reader.speakers or speakers
    elif encoder.pretrained:
        pretrained = load_pretrained(encoder.pretrained)
    if pretrained and not encoder.fine_tune:
        frozen = FrozenTransformer(pretrained, encoder, dtype)
    words = WordVectors.read(encoder.fasttext, texts) if encoder.fasttext else None
    if encoder.subwords:
        subwords = Subwords.learn(texts, encoder.subwords, encoder.ngrams if encoder.recurrent == "none" else 0)
    if settings.context.futures:
        futures = Futures.load(settings.futures, settings.context.futures, settings.seed, dtype)
    tokenizer = pretrained.tokenizer if pretrained else None
    return Reader(settings, tokenizer, frozen, words, subwords, speakers, futures), pretrained


def _unknown(source: str, share: float) -> str:
    return (
        f"{source} cannot read {share:.0%} of the training words. "
        f"For English, Hindi and Urdu alike, set encoder.pretrained={MULTILINGUAL}."
    )


def _check_fit(reader: Reader, pretrained: Pretrained | None, texts: Sequence[str]) -> None:
    settings = reader.settings.encoder
    if reader.words and (share := reader.words.unknown_share(texts)) > _MOST_UNKNOWN_TO_FASTTEXT:
        raise ErcError(_unknown(f"The fastText vectors {settings.fasttext}", share))
    if pretrained is None:
        return
    shape, name = pretrained.architecture, str(settings.pretrained)
    if settings.row_tokens > shape.positions:
        raise ErcError(f"encoder.row_tokens must be at most {shape.positions}, the longest input of {name}.")
    if settings.freeze_layers > shape.layers:
        raise ErcError(f"encoder.freeze_layers must be at most {shape.layers}, the layers of {name}.")
    if settings.question == "cloze" and pretrained.tokenizer.mask is None:
        raise ErcError(f"{name} has no mask token to read. Set encoder.question=direct.")
    if (share := pretrained.tokenizer.unknown_share(texts)) > _MOST_UNKNOWN_TO_TOKENIZER:
        raise ErcError(_unknown(name, share))
