import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

from erc_jax.evaluation.scored import Scored
from erc_jax.evaluation.scoring import split_scores
from erc_jax.inference.decision import Decision
from erc_jax.inference.model import Origin
from erc_jax.models.heads import Outputs
from erc_jax.settings import Settings


@pytest.fixture(scope="session")
def scored_run():
    """A model's description, its scored turns and its metrics, from given probabilities and with no network."""

    def make(dialogues, task, probabilities, name="chats", epochs=3):
        decision = Decision(thresholds=(0.5,) * len(task.labels) if task.multi_label else None, at_least_one=False)
        scored = Scored.of(dialogues, Outputs(np.array(probabilities), None), task, decision)
        origin = Origin(name, "macro_f1", "", task.labels[0], task.multi_label)
        model = SimpleNamespace(
            task=task, lexicon=None, decision=decision, origin=origin, network=SimpleNamespace(settings=Settings())
        )
        history = [{"loss": 1 / epoch, "dev": 0.5} for epoch in range(1, epochs + 1)]
        metrics = dataclasses.asdict(origin) | {"causal": True, "epochs": history, "best_epoch": 1}
        return model, scored, metrics | {"test": split_scores(scored, task.labels[0], None)}

    return make
