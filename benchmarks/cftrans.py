"""Times a C-F-Trans training epoch beside the same model in PyTorch, on the same vectors and batches.

python -m benchmarks.cftrans [DATA] [--set KEY=VALUE ...]
"""

import argparse

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.rounds import compare
from benchmarks.training import DEVICE, Product, peer_loss


class Peer(nn.Module):
    """Starts from the product's weights. With `shortcut`, it also computes the last layer at the target only."""

    def __init__(self, weights, settings, multi_label, shortcut):
        super().__init__()
        self.settings, self.multi_label, self.shortcut = settings, multi_label, shortcut
        self.weights = nn.ParameterDict({path: torch.tensor(np.array(array)) for path, array in weights.items()})

    def linear(self, name, values):
        return functional.linear(values, self.weights[f"{name}/kernel"].T, self.weights[f"{name}/bias"])

    def norm(self, name, values):
        return functional.layer_norm(
            values, values.shape[-1:], self.weights[f"{name}/scale"], self.weights[f"{name}/bias"]
        )

    def forward(self, vectors, tokens, turn, window, real):
        encoder, context = self.settings.encoder, self.settings.context
        if self.training:
            kept = torch.rand(len(tokens), device=DEVICE) >= encoder.subword_dropout
            tokens, turn = tokens[kept], turn[kept]
        count = torch.bincount(turn, minlength=len(vectors))
        table = self.weights["encoder/subwords/table/embedding"]
        subwords = functional.embedding_bag(tokens, table, count.cumsum(0) - count, mode="sum")
        subwords = subwords * (count.clamp(min=1) * (1 - encoder.subword_dropout * self.training)).rsqrt()[:, None]
        vectors = torch.cat([functional.dropout(vectors, encoder.vector_dropout, self.training), subwords], 1)
        hidden = self.linear("context/project", functional.dropout(vectors, context.dropout, self.training))[window]
        for layer in range(context.layers):
            hidden = hidden * real
            hidden = hidden + self.weights[f"context/gain_{layer}"] * torch.fft.fft2(hidden.float(), norm="ortho").real
            if self.shortcut and layer == context.layers - 1:
                hidden = hidden[:, -1:]
            hidden = self.norm(f"context/mix_norm_{layer}", hidden)
            change = self.linear(f"context/contract_{layer}", self.linear(f"context/expand_{layer}", hidden).relu())
            change = functional.dropout(change, context.dropout, self.training)
            hidden = self.norm(f"context/output_norm_{layer}", hidden + change)
        hidden = self.linear("head/hidden", torch.cat([hidden[:, -1], vectors[window[:, -1]]], 1)).relu()
        return self.linear("head/emotion", functional.dropout(hidden, self.settings.head.dropout, self.training))


def for_peer(batch, gold, window):
    """One step without its padding, which PyTorch has no need of."""
    start = np.arange(len(batch.place))[:, None] * batch.place.shape[1]
    token, target, distance = batch.subwords.turn >= 0, batch.targets >= 0, np.arange(window)[::-1]
    slots = (batch.targets + start)[target]
    vectors = np.zeros((*batch.place.shape, 0), np.float32) if batch.vectors is None else batch.vectors
    inputs = (
        np.concatenate(vectors),
        batch.subwords.tokens[token].astype(int),
        (batch.subwords.turn + start)[token],
        np.maximum(slots[:, None] - distance, 0),
        (distance <= batch.place.ravel()[slots, None])[..., None],
    )
    return [torch.tensor(array, device=DEVICE) for array in inputs], torch.tensor(gold.labels[target], device=DEVICE)


def peer_epoch(peer, steps):
    optimiser = torch.optim.AdamW(peer.parameters(), peer.settings.train.rate, fused=True)

    def epoch():
        for inputs, labels in steps:
            optimiser.zero_grad()
            (loss := peer_loss(peer, inputs, labels)).backward()
            optimiser.step()
        loss.item()

    return epoch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="meld")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=9)
    flags = parser.parse_args()
    product = Product.of("cftrans", flags.data, flags.set)
    settings, epochs = product.settings, {"erc-jax": product.epoch}
    steps = [for_peer(*step, settings.context.window) for step in product.steps]
    for name, shortcut in (("PyTorch", False), ("PyTorch, last layer at the target only", True)):
        peer = Peer(product.trainer.state.trained, settings, product.multi_label, shortcut).to(DEVICE)
        product.check(peer.eval()(*steps[0][0]), 1e-4)
        epochs[name] = peer_epoch(peer.train(), steps)

    print(f"{flags.data} on {DEVICE}: {len(steps)} steps of {settings.train.shards * settings.train.shard_turns} turns")
    compare(epochs, flags.rounds)


if __name__ == "__main__":
    main()
