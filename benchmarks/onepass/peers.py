"""The usual way, written with care: EmotionFlow's window for each turn, in batches sorted by length."""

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

    def __call__(self, dialogue, targets):
        """The three turns before each target, the target, and a question whose last word is read out."""
        texts = [f"{speaker} says:, {text}" for speaker, text in dialogue]
        texts += [f"Now {dialogue[target][0]} feels <mask>" for target in targets]
        parts = [[*each.ids, self.end] for each in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        for target, question in zip(targets, parts[len(dialogue) :], strict=True):
            history = [token for part in parts[max(target - 3, 0) : target + 1] for token in part]
            yield [self.start, *[*history, *question][-255:]]

    def batches(self, dialogues, size):
        windows = sorted((each for dialogue in dialogues for each in self(dialogue, range(len(dialogue)))), key=len)
        return [padded(windows[start : start + size]) for start in range(0, len(windows), size)]


def padded(windows):
    lengths = np.array([len(window) for window in windows])
    tokens = np.array([window + [1] * (lengths.max() - len(window)) for window in windows])
    return tokens, (np.arange(lengths.max()) < lengths[:, None]).astype(int), lengths - 2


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
    def __init__(self, folder, precision=None):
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
                return self.head(hidden[torch.arange(hidden.shape[0]), read])

        self.torch, self.facts = torch, workload.facts(folder)
        self.device = "cpu" if self.facts["device"] == "cpu" else "cuda"
        self.module = Classifier(self.facts).eval()
        self.module.to(self.device, getattr(torch, precision or self.facts["precision"]))
        self.first_position = 0 if self.module.encoder.config.model_type == "bert" else 2
        self.forward = self.module if self.device == "cpu" else torch.compile(self.module, dynamic=True)

    def logits(self, batch):
        with self.torch.autocast(self.device, self.torch.bfloat16, enabled=self.facts["precision"] == "bfloat16"):
            return self.forward(*(self.torch.as_tensor(array, device=self.device) for array in batch)).float()

    def __call__(self, batch):
        with self.torch.inference_mode():
            return self.logits(batch).softmax(-1).cpu().numpy()


class Onnx:
    def __init__(self, folder):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        self.session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def __call__(self, batch):
        return self.session.run(None, dict(zip(("tokens", "mask", "read"), batch, strict=True)))[0]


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
    return 8 if workload.facts(folder)["device"] == "cpu" else 256


def _warm(folder, batches):
    """A CPU needs one batch to warm up; on a GPU, every shape must first be seen."""
    return batches[:1] if workload.facts(folder)["device"] == "cpu" else batches


def label(folder, runtime):
    run, windows, dialogues = RUNTIMES[runtime](folder), Windows(folder), workload.read(folder, "many")
    batches, turns = windows.batches(dialogues, _batch_size(folder)), sum(map(len, dialogues))
    for batch in [*_warm(folder, batches), padded([[0, 5, 6, 2]])]:
        run(batch)
    taken = workload.seconds(lambda: [run(batch) for batch in windows.batches(dialogues, _batch_size(folder))])

    def start_chat():
        last = []

        def add(speaker, text):
            last[:] = [*last[-3:], (speaker, text)]
            return run(padded(list(windows(last, [len(last) - 1]))))

        return add

    tokens = sum(int(mask.sum()) for _, mask, _ in batches) / turns
    return {"rate": turns / taken, "tokens": tokens, "live": workload.live_seconds(dialogues, start_chat)}


def _density(batches):
    """Turns, and real tokens a turn (token slots, for rows)."""
    turns = sum(len(batch[2]) for batch in batches)
    return turns, sum(int(batch[1].sum()) if len(batch) == 3 else batch[0].size for batch in batches) / turns


def label_rows(folder):
    run = Torch(folder)
    batches = list(row_batches(folder / "many.rows", run.facts["shards"], run.first_position))
    for batch in _warm(folder, batches):
        run(batch)
    turns, tokens = _density(batches)
    return {"rate": turns / workload.seconds(lambda: [run(batch) for batch in batches]), "tokens": tokens}


def train(folder, view):
    peer = Torch(folder, "float32")
    torch, weights = peer.torch, [weight for weight in peer.module.train().parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, 3e-5, fused=True)
    if view == "rows":
        every = list(row_batches(folder / "train.rows", peer.facts["shards"], peer.first_position))
    else:
        every = Windows(folder).batches(workload.read(folder, "train"), peer.facts["turns_a_step"])
    batches = workload.evenly(every, workload.TRAINING_STEPS)

    def run(batches):
        for batch in batches:
            logits = peer.logits(batch)
            labels = torch.zeros(len(logits), dtype=int, device=peer.device)
            (loss := torch.nn.functional.cross_entropy(logits, labels)).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
        loss.item()

    run([batches[-1], *batches[: workload.WARM_UP_STEPS - 1]] if peer.device == "cpu" else batches)
    turns, tokens = _density(every if view == "rows" else batches)
    turns *= len(batches) / len(every) if view == "rows" else 1  # every step of rows costs the same
    return {"rate": turns / workload.seconds(run, batches), "tokens": tokens}


def command(folder, runtime, file):
    """All that a script must do to label a file."""
    run = RUNTIMES[runtime](folder)
    for batch in Windows(folder).batches(workload.read(folder, file), _batch_size(folder)):
        print(json.dumps(run(batch).tolist()))
    return {}
