"""Times the CRF's loss with its gradient, and Viterbi decoding, beside pytorch-crf.

Both get a corpus' training dialogues with their labels and the same random emissions, already laid out on the device.
Every step waits for its result.

python -m benchmarks.crf [DATA] [--dialogues 8 512]
"""

import argparse

import jax
import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from benchmarks.rounds import compare
from erc_jax import devices
from erc_jax.data.sources import load_dataset
from erc_jax.models import crf
from erc_jax.text.bins import best_fit


def end_to_end(dialogues, rows, shape):
    """The arrays of one step, and where each dialogue lies in them."""
    emissions, first, allowed = np.zeros(shape, np.float32), np.ones(shape[:2], bool), np.ones(shape, bool)
    places = {}
    for row, members in enumerate(rows):
        stop = 0
        for member in members:
            scores, labels = dialogues[member]
            start, stop = stop, stop + len(labels)
            places[member] = place = row, slice(start, stop)
            emissions[place], allowed[place] = scores, np.eye(shape[-1])[labels]
            first[row, start + 1 : stop] = False
    return jax.device_put((emissions, first, allowed)), [places[member] for member in sorted(places)]


def padded(dialogues, device):
    columns = *zip(*dialogues, strict=True), [np.ones(len(labels), bool) for _, labels in dialogues]
    emissions, labels, mask = (pad_sequence(list(map(torch.tensor, column))).to(device) for column in columns)
    return emissions.requires_grad_(), labels, mask


def race(dialogues, size, chain, rounds):
    device = "cpu" if devices.on_cpu() else "cuda"
    steps = [dialogues[start : start + size] for start in range(0, len(dialogues) - size + 1, size)]
    # As in training, all steps have one shape, so the fullest one sets the number of rows.
    length = max(len(labels) for _, labels in dialogues)
    rows = [best_fit([len(labels) for _, labels in step], length) for step in steps]
    shape = max(map(len, rows)), length, len(chain.start)
    ours, places = zip(*map(end_to_end, steps, rows, [shape] * len(steps), strict=True), strict=True)
    theirs = [padded(step, device) for step in steps]

    peer = CRF(len(chain.start)).to(device)
    for weight, array in zip(peer.parameters(), chain, strict=True):
        weight.data.copy_(torch.tensor(array))
    chain = jax.device_put(chain)
    loss = devices.compiled(jax.value_and_grad(crf.negative_log_likelihood, argnums=(0, 1)))
    best_path = devices.compiled(crf.best_path)

    def peer_loss(emissions, labels, mask):
        value = -peer(emissions, labels, mask)
        gradients = torch.autograd.grad(value, [*peer.parameters(), emissions])
        return value.item(), gradients

    @torch.inference_mode()
    def peer_path(emissions, _, mask):
        return peer.decode(emissions, mask)

    (value, (d_chain, d_emissions)), path = jax.device_get((loss(chain, *ours[0]), best_path(chain, *ours[0][:2])))
    expected, (*peer_d_chain, peer_d_emissions) = peer_loss(*theirs[0])
    d_emissions = pad_sequence([torch.tensor(d_emissions[place]) for place in places[0]])
    np.testing.assert_allclose(value, expected, rtol=1e-5)
    for found, expected in zip((*d_chain, d_emissions), (*peer_d_chain, peer_d_emissions), strict=True):
        np.testing.assert_allclose(found, expected.cpu(), rtol=1e-4, atol=1e-3)
    assert [path[place].tolist() for place in places[0]] == peer_path(*theirs[0])

    tasks = {
        "Loss and gradient": (lambda *step: jax.block_until_ready(loss(chain, *step)), peer_loss),
        "Decoding": (lambda *step: np.asarray(best_path(chain, *step[:2])), peer_path),
    }
    for name, (own, other) in tasks.items():
        print(f"{name} on {device}: {len(steps)} steps of {size} dialogues")
        contenders = {
            "erc-jax": lambda own=own: [own(*step) for step in ours],
            "pytorch-crf": lambda other=other: [other(*step) for step in theirs],
        }
        compare(contenders, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="meld")
    parser.add_argument("--dialogues", type=int, nargs="+", default=[8, 512], help="in a step")
    parser.add_argument("--rounds", type=int, default=15)
    flags = parser.parse_args()
    dataset, rng = load_dataset(flags.data), np.random.default_rng(0)
    names = dataset.task.labels
    paths = [np.array([names.index(turn.labels[0]) for turn in dialogue.turns]) for dialogue in dataset.train]
    dialogues = [(rng.standard_normal((len(path), len(names)), np.float32), path) for path in paths]
    chain = crf.Chain(*(rng.standard_normal((len(names),) * axes, np.float32) for axes in (1, 1, 2)))
    for size in flags.dialogues:
        race(dialogues, size, chain, flags.rounds)


if __name__ == "__main__":
    main()
