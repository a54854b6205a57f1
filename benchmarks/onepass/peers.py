"""The usual way, written with care: EmotionFlow's window for each turn, in batches sorted by length."""

import itertools
import json
import os
import pickle
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.onepass import workload


class Windows:
    def __init__(self, folder):
        self.tokenizer = Tokenizer.from_file(str(folder / "model/tokenizer.json"))
        self.start, self.end = self.tokenizer.encode("").ids
        self.multiple = 1 if workload.on_cpu(folder) else 8  # each shape has a CUDA graph of its own

    def __call__(self, dialogues, first=0):
        """For each target from `first` on: three earlier turns, itself, and a question whose last word is read out."""
        said = [[f"{speaker} says:, {text}" for speaker, text in dialogue] for dialogue in dialogues]
        asked = [[f"Now {speaker} feels <mask>" for speaker, _ in dialogue[first:]] for dialogue in dialogues]
        texts = list(dict.fromkeys(itertools.chain(*said, *asked)))
        encoded = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        parts = {text: [*each.ids, self.end] for text, each in zip(texts, encoded, strict=True)}
        for turns, questions in zip(said, asked, strict=True):
            for target, question in enumerate(questions, first):
                window = [self.start]
                for text in (*turns[max(target - 3, 0) : target + 1], question):
                    window += parts[text]
                del window[1:-255]
                yield window

    def batches(self, dialogues, size):
        """Lazily, so that a GPU works on one while the next is laid out."""
        windows = sorted(self(dialogues), key=len)
        return (padded(windows[start : start + size], self.multiple) for start in range(0, len(windows), size))


def padded(windows, multiple=1):
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(-(-lengths.max() // multiple) * multiple) < lengths[:, None]
    tokens = np.ones(mask.shape, int)
    tokens[mask] = np.fromiter(itertools.chain(*windows), int)
    return tokens, mask.astype(int), lengths - 2


def row_batches(path, size, first_position):
    """erc-jax's rows, with its mask, and a matrix that averages each target's tokens."""
    (tokens, position, end, turn), targets = pickle.loads(path.read_bytes())
    for start in range(0, len(tokens), size):
        rows = slice(start, start + size)
        keys = np.arange(tokens.shape[1]) - (np.arange(tokens.shape[1]) - position[rows])[..., None]
        mask = (keys >= 0) & (keys < end[rows, :, None])
        row, slot = np.nonzero(targets[rows] >= 0)
        own = (turn[rows] == targets[rows][row, slot, None, None]) & (
            np.arange(len(mask))[:, None] == row[:, None, None]
        )
        own = own.reshape(len(row), -1).astype(np.float32)
        yield tokens[rows].astype(int), mask[:, None], own / own.sum(1, keepdims=True), position[rows] + first_position


class Torch:
    def __init__(self, folder, precision=None, compiled=True):
        """Labelling keeps its weights in the precision of the run. Training names float32, and casts as it goes."""
        import torch
        import transformers

        class Classifier(torch.nn.Module):
            def __init__(self, facts):
                super().__init__()
                # erc-jax has no dropout on attention weights, so the peer is spared it too.
                options = {"add_pooling_layer": False, "attention_probs_dropout_prob": 0.0}
                self.encoder = transformers.AutoModel.from_pretrained(facts["encoder"], **options)
                self.encoder.embeddings.word_embeddings.requires_grad_(False)
                self.head = torch.nn.Linear(self.encoder.config.hidden_size, facts["labels"])

            def forward(self, tokens, mask, read, positions=None):
                hidden = self.encoder(tokens, mask, position_ids=positions).last_hidden_state
                if positions is not None:
                    return self.head(read @ hidden.flatten(0, 1))
                return self.head(hidden[torch.arange(hidden.shape[0], device=hidden.device), read])

        self.torch, self.facts = torch, workload.facts(folder)
        self.device = "cpu" if workload.on_cpu(folder) else "cuda"
        self.module = Classifier(self.facts).eval()
        self.module.to(self.device, getattr(torch, precision or self.facts["precision"]))
        self.first_position = 0 if self.module.encoder.config.model_type == "bert" else 2
        self.forward = self.module
        if compiled and self.device == "cuda":
            self.forward = torch.compile(self.module, dynamic=True, mode="reduce-overhead")  # with CUDA graphs

    def logits(self, batch):
        with self.torch.autocast(self.device, self.torch.bfloat16, enabled=self.facts["precision"] == "bfloat16"):
            arrays = (self.torch.as_tensor(array).to(self.device, non_blocking=True) for array in batch)
            return self.forward(*arrays).float()

    def __call__(self, batches):
        with self.torch.inference_mode():
            return self.torch.cat([self.logits(batch).softmax(-1) for batch in batches]).cpu().numpy()


class Onnx:
    def __init__(self, folder, compiled=None):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        self.session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def __call__(self, batches):
        named = (dict(zip(("tokens", "mask", "read"), batch, strict=True)) for batch in batches)
        return np.concatenate([self.session.run(None, batch)[0] for batch in named])


RUNTIMES = {"torch": Torch, "onnx": Onnx}


def export_int8(folder):
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    peer, path = Torch(folder, "float32"), str(folder / "float.onnx")
    example = tuple(map(peer.torch.as_tensor, padded([[0, 5, 6, 7, 2], [0, 5, 2]])))
    axes = {"tokens": {0: "batch", 1: "length"}, "mask": {0: "batch", 1: "length"}, "read": {0: "batch"}}
    peer.torch.onnx.export(peer.module, example, path, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    optimize_model(path, "bert", opt_level=0).save_model_to_file(path)
    quantize_dynamic(path, folder / "int8.onnx", weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1})
    Path(path).unlink()
    return {}


def _batch_size(folder):
    return 8 if workload.on_cpu(folder) else 256


def _warm(folder, batches):
    """A CPU needs one batch to warm up; on a GPU, each shape is compiled, then recorded, then replayed."""
    return batches[:1] if workload.on_cpu(folder) else batches * 3


def label(folder, runtime):
    run, windows, dialogues = RUNTIMES[runtime](folder), Windows(folder), workload.read(folder, "many")
    size, turns = _batch_size(folder), sum(map(len, dialogues))
    batches = list(windows.batches(dialogues, size))
    run([*_warm(folder, batches), padded([[0, 5, 6, 2]], windows.multiple)])
    taken = workload.median_seconds(folder, lambda: run(windows.batches(dialogues, size)))

    def start_chat():
        last = []

        def add(speaker, text):
            last[:] = [*last[-3:], (speaker, text)]
            return run([padded(list(windows([last], len(last) - 1)), windows.multiple)])

        return add

    tokens = sum(int(mask.sum()) for _, mask, _ in batches) / turns
    return {"rate": turns / taken, "tokens": tokens, "live": workload.live_seconds(folder, dialogues, start_chat)}


def _density(batches):
    """Turns, and real tokens a turn (token slots, for rows)."""
    turns = sum(len(batch[2]) for batch in batches)
    return turns, sum(int(batch[1].sum()) if len(batch) == 3 else batch[0].size for batch in batches) / turns


def label_rows(folder):
    run = Torch(folder)
    batches = list(row_batches(folder / "many.rows", run.facts["shards"], run.first_position))
    run(_warm(folder, batches))
    turns, tokens = _density(batches)
    return {"rate": turns / workload.median_seconds(folder, run, batches), "tokens": tokens}


def train(folder, view):
    peer = Torch(folder, "float32")
    torch, weights = peer.torch, [weight for weight in peer.module.train().parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, 3e-5, fused=True)
    if view == "rows":
        every = list(row_batches(folder / "train.rows", peer.facts["shards"], peer.first_position))
    else:
        every = list(Windows(folder).batches(workload.read(folder, "train"), peer.facts["turns_a_step"]))
    batches = workload.evenly(every, workload.training_steps(folder))

    def run(batches):
        for batch in batches:
            logits = peer.logits(batch)
            labels = torch.zeros(len(logits), dtype=int, device=peer.device)
            (loss := torch.nn.functional.cross_entropy(logits, labels)).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
        loss.item()

    run([batches[-1], *batches[: workload.WARM_UP_STEPS - 1]] if peer.device == "cpu" else _warm(folder, batches))
    turns, tokens = _density(every if view == "rows" else batches)
    turns *= len(batches) / len(every) if view == "rows" else 1  # every step of rows costs the same
    return {"rate": turns / workload.median_seconds(folder, run, batches), "tokens": tokens}


def command(folder, runtime, file):
    """All that a script must do to label a file. It is too short a job to repay compiling."""
    run = RUNTIMES[runtime](folder, compiled=False)
    print(json.dumps(run(Windows(folder).batches(workload.read(folder, file), _batch_size(folder))).tolist()))
    return {}
