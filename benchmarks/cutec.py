"""Times a CUTEC training epoch beside PyTorch's recurrent layers, with the same model and the same turns in each step.

python -m benchmarks.cutec [DATA] [--cells gru lstm] [--set KEY=VALUE ...]
"""

import argparse
import itertools

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import rnn

from benchmarks.rounds import compare, seconds_of
from benchmarks.training import DEVICE, Product, peer_loss
from erc_jax.allocator import keep_freed_memory
from erc_jax.training.step import joined

TRIAL_STEPS = 10


class Peer(nn.Module):
    """Starts from the product's weights."""

    def __init__(self, params, settings, multi_label):
        super().__init__()
        self.settings, self.multi_label = settings, multi_label
        encoder, own, head = settings.encoder, params["encoder"]["recurrent"], params["head"]["emotion"]
        self.table = nn.Embedding(*own["table"]["embedding"].shape)
        sizes = encoder.subword_width, encoder.recurrent_width, encoder.recurrent_layers
        self.layers = getattr(nn, encoder.recurrent.upper())(*sizes, bidirectional=encoder.bidirectional)
        self.head = nn.Linear(*head["kernel"].shape)
        directions = ("forward", "backward")[: 1 + encoder.bidirectional]
        names = itertools.product(range(encoder.recurrent_layers), directions, ("kernel", "bias"), ("input", "state"))
        layers = (own[f"layer_{layer}"][f"{direction}_{source}_{part}"].T for layer, direction, part, source in names)
        arrays = own["table"]["embedding"], *layers, head["kernel"].T, head["bias"]
        for weight, array in zip(self.parameters(), arrays, strict=True):
            weight.data.copy_(torch.tensor(np.array(array)))

    def embedded(self, tokens):
        kept = torch.ones(*tokens.shape, 1, device=tokens.device)
        return self.table(tokens) * functional.dropout(kept, self.settings.encoder.subword_dropout, self.training)

    def forward(self, tokens, lengths):
        if isinstance(tokens, rnn.PackedSequence):
            state = self.layers(tokens._replace(data=self.embedded(tokens.data)))[1]
            state = state[0] if isinstance(state, tuple) else state
            vectors = torch.cat(state[-1 - self.layers.bidirectional :].unbind(), 1)
        else:
            vectors = self.layers(self.embedded(tokens))[0][lengths - 1, torch.arange(len(lengths))]
        return self.head(functional.dropout(vectors, self.settings.head.dropout, self.training))


LAYOUTS = {"packed": lambda texts: rnn.pack_sequence(texts, enforce_sorted=False), "padded": rnn.pad_sequence}


def for_peer(batch, gold, layout):
    """One step's texts, laid out before the clock starts."""
    shards, seats = np.nonzero(batch.targets >= 0)
    texts = [
        torch.tensor(batch.rows.tokens[shard][batch.rows.turn[shard] == slot], dtype=torch.long)
        for shard, slot in zip(shards, batch.targets[shards, seats], strict=True)
    ]
    arrays = LAYOUTS[layout](texts), torch.tensor(list(map(len, texts))), torch.tensor(gold.labels[shards, seats])
    return [array.to(DEVICE) for array in arrays]


def peer_epoch(peer, steps):
    train = peer.settings.train
    optimiser = torch.optim.AdamW(peer.parameters(), train.rate, weight_decay=train.weight_decay, fused=True)

    def epoch():
        for *inputs, labels in steps:
            optimiser.zero_grad()
            (loss := peer_loss(peer, inputs, labels)).backward()
            if train.clip:
                nn.utils.clip_grad_norm_(peer.parameters(), train.clip, foreach=True)
            optimiser.step()
        loss.item()

    return epoch


def race(data, overrides, rounds):
    product = Product.of("cutec", data, overrides)
    settings, batches, params = product.settings, product.steps, joined(product.trainer.state.trained, {})

    peers, trials = {}, {}
    # Padding would reach the backward direction's state, so a bidirectional model must pack.
    for layout in ["packed"] if settings.encoder.bidirectional else LAYOUTS:
        peer = Peer(params, settings, product.multi_label).to(DEVICE)
        steps = [for_peer(*step, layout) for step in batches]
        product.check(peer.eval()(*steps[0][:2]), 1e-5)
        trial = peer_epoch(peer.train(), steps[:TRIAL_STEPS])
        peers[layout], trials[layout] = peer_epoch(peer, steps), min(seconds_of(trial) for _ in range(3))

    turns, layout = np.mean([gold.weight.sum() for _, gold in batches]), min(trials, key=trials.get)
    print(f"{settings.encoder.recurrent} on {data}, {DEVICE}: an epoch of {len(batches)} steps of {turns:.1f} turns")
    print("  PyTorch's step in a trial:", ", ".join(f"{k} {1000 * s / TRIAL_STEPS:.0f} ms" for k, s in trials.items()))
    compare({"erc-jax": product.epoch, f"PyTorch, {layout}": peers[layout]}, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="urdu_tweets")
    parser.add_argument("--cells", nargs="+", default=["gru", "lstm"])
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    keep_freed_memory()  # as `erc train` does; PyTorch shares the process, and so the gain
    torch.set_flush_denormal(True)  # as XLA does. Gradients that fade along a text would otherwise slow PyTorch.
    for cell in flags.cells:
        race(flags.data, [f"encoder.recurrent={cell}", *flags.set], flags.rounds)


if __name__ == "__main__":
    main()
