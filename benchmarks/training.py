"""What the benchmarks of training epochs share: the product's side, and the peer's loss."""

from typing import NamedTuple

import jax
import numpy as np
import torch
from torch.nn import functional

from erc_jax import devices
from erc_jax.config import read_settings
from erc_jax.data.sources import load_dataset
from erc_jax.settings import Settings
from erc_jax.training.learner import Learner, with_head
from erc_jax.training.loop import Trainer
from erc_jax.training.step import joined

DEVICE = "cpu" if devices.on_cpu() else "cuda"


class Product(NamedTuple):
    settings: Settings
    multi_label: bool
    trainer: Trainer
    steps: list  # an epoch's (batch, gold)
    first_probabilities: np.ndarray  # of the first step's targets, before any training

    @classmethod
    def of(cls, system, data, overrides):
        settings = read_settings(system, data, overrides=["head.intensity=none", *overrides])
        dataset = with_head(load_dataset(data), settings)
        learner = Learner.create(dataset, settings)
        trainer = Trainer(learner, dataset)
        steps = [
            jax.tree.map(lambda array, step=step: array[step, 0], (block.batch, block.gold))
            for block in trainer.examples.epoch(0)
            for step in range(block.steps)
        ]
        first = steps[0][0]
        outputs = devices.compiled(learner.network.apply)({"params": joined(trainer.state.trained, {})}, first)
        probabilities = np.asarray(outputs.probabilities)[first.targets >= 0]
        return cls(settings, dataset.task.multi_label, trainer, steps, probabilities)

    def epoch(self):
        list(self.trainer.epoch(0))

    def check(self, logits, tolerance):
        """That a peer gives the first step what the product does."""
        logits = logits.detach().cpu()
        found = logits.sigmoid() if self.multi_label else logits.softmax(-1)
        np.testing.assert_allclose(found, self.first_probabilities, atol=tolerance if DEVICE == "cpu" else 0.02)


def peer_loss(peer, inputs, labels):
    with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE != "cpu"):
        logits = peer(*inputs).float()
    if peer.multi_label:
        return functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum") / len(labels)
    return functional.cross_entropy(logits, labels)
