"""The end of a run: the model, its scores, and the files that a workdir holds of them."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from erc_jax.data.dialogue import Dialogue, turns_of
from erc_jax.evaluation.card import model_card
from erc_jax.evaluation.overlap import remember_texts, text_hashes
from erc_jax.evaluation.report import REPORT, report_page
from erc_jax.evaluation.scored import Scored
from erc_jax.evaluation.scoring import split_scores
from erc_jax.inference.decision import Decision
from erc_jax.inference.model import Model, Origin
from erc_jax.inference.predictor import Predictor
from erc_jax.inference.saved import save_model
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Params
from erc_jax.text.packing import Turns
from erc_jax.training.judge import Judgement
from erc_jax.training.lexicon import learn_lexicon
from erc_jax.training.preparation import Prepared

_OTHER_DECODER: dict[str, Any] = {"filtering": "viterbi", "viterbi": "filtering"}


class Conclusion(NamedTuple):
    model: Model
    metrics: dict[str, Any]
    write: Callable[[Path], None]  # fills an empty local folder, and runs nothing on the devices


def conclude(
    run: Prepared, params: Params, dev: Judgement, history: list[dict[str, float]], best_epoch: int
) -> Conclusion:
    """Every host calls this alike. It is the only place that reads the test split."""
    network, reader, dataset, decider = run.learner.network, run.learner.reader, run.dataset, dev.decider
    origin = Origin(dataset.name, dataset.headline, dataset.note, decider.most_frequent, run.several_labels)
    lexicon = learn_lexicon(run.learner, dataset, dev) if network.settings.head.lexicon else None
    model = Model(network, params, reader, Decision(), origin, lexicon)
    dev_outputs = model.with_lexicon(dev.outputs, turns_of(dataset.dev))
    model.decision = decider.fit(dev_outputs)
    train_texts = text_hashes(dataset.train)

    def encoded(dialogues: Sequence[Dialogue]) -> Turns:
        return model.predictor.encode(model.working_params, reader.read(dialogues, cache=True))

    def decided(predictor: Predictor, vectors: Turns, dialogues: Sequence[Dialogue]) -> Outputs:
        return model.with_lexicon(predictor.decide(model.working_params, vectors), turns_of(dialogues))

    def scores(decision: Decision, dev: Outputs, test: Outputs) -> tuple[dict[str, Any], Scored]:
        scored = {
            "dev": Scored.of(dataset.dev, dev, dataset.task, decision),
            "test": Scored.of(dataset.test, test, dataset.task, decision),
        }
        found = {split: split_scores(each, origin.most_frequent, train_texts) for split, each in scored.items()}
        return found, scored["test"]

    test_vectors = encoded(dataset.test)
    splits, test = scores(model.decision, dev_outputs, decided(model.predictor, test_vectors, dataset.test))
    metrics = {
        "data": dataset.name,
        "note": dataset.note,
        "headline": dataset.headline,
        "causal": network.settings.causal,
        "best_epoch": best_epoch,
        "epochs": history,
        "lexicon_share": lexicon.share if lexicon else 0.0,
        **splits,
    }
    if network.settings.head.crf:
        head = dataclasses.replace(network.settings.head, decoder=_OTHER_DECODER[network.settings.head.decoder])
        settings = dataclasses.replace(network.settings, head=head)
        predictor = Predictor(network.clone(settings=settings))
        outputs = decided(predictor, encoded(dataset.dev), dataset.dev), decided(predictor, test_vectors, dataset.test)
        metrics[head.decoder] = scores(decider.fit(outputs[0]), *outputs)[0] | {"causal": settings.causal}

    def write(folder: Path) -> None:
        save_model(model, folder / "model")
        (folder / "model" / "README.md").write_bytes(model_card(model, dataset, metrics, run.learner.sources))
        (folder / REPORT).write_bytes(report_page(model, test, metrics))
        remember_texts(folder, train_texts)
        test.save(folder / "test_turns.npz")
        (folder / "metrics.json").write_bytes(
            json.dumps(metrics, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"
        )

    return Conclusion(model, metrics, write)
