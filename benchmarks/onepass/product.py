"""erc-jax's side. The head is untrained, which makes no difference to the time."""

import itertools
import json
import pickle

import jax
import jax.numpy as jnp
import numpy as np

import erc_jax
from benchmarks.onepass import generated, workload
from erc_jax import Dialogue, devices
from erc_jax.config import read_settings
from erc_jax.data.coerce import as_dialogues
from erc_jax.data.files.jsonl import dialogue_line
from erc_jax.inference.decision import Decision
from erc_jax.inference.model import Model, Origin
from erc_jax.inference.saved import save_model
from erc_jax.text.plans import pack_rows
from erc_jax.training.learner import Learner


def _rows(reader, dialogues):
    turns = reader.read(dialogues)
    return pack_rows(turns, [True] * len(turns.place), reader.settings.encoder)


def _learner(facts):
    from erc_jax.data.sources import load_dataset

    dataset = generated.dataset() if facts["data"] == "generated" else load_dataset(facts["data"])
    overrides = [f"precision={facts['precision']}"]
    overrides += [] if facts["small"] else [f"encoder.pretrained={facts['encoder']}"]
    overrides += [f"train.shards={facts['shards']}"] if facts["shards"] else []
    settings = read_settings("onepass", facts["data"], variant="small" if facts["small"] else None, overrides=overrides)
    return Learner.create(dataset, settings), dataset


def _matrix_rate(dtype):
    size = 2048 if devices.on_cpu() else 8192
    matrix = jax.random.normal(jax.random.key(0), (size, size), dtype)
    product = jax.jit(lambda left, right: jnp.matmul(left, right, preferred_element_type=jnp.float32))
    return 2 * size**3 / min(workload.seconds(lambda: product(matrix, matrix).block_until_ready()) for _ in range(10))


def _keep_rows(path, shards, index):
    """For the peer that reads the very same token rows."""
    batch = shards.take(index)
    path.write_bytes(pickle.dumps(([array[:, 0] for array in batch.rows], batch.targets)))


def prepare(folder, flags):
    data, turns = flags["data"], flags["turns"] or (400 if devices.on_cpu() else 20_000)
    facts = flags | {"device": jax.devices()[0].device_kind}
    facts["precision"] = np.dtype(devices.compute_dtype(flags["precision"])).name
    if data == "generated":
        facts["encoder"] = generated.write_encoder(folder / "encoder")
    learner, dataset = _learner(facts)
    examples = learner.examples(dataset.train)
    origin = Origin(data, dataset.headline, "", dataset.task.labels[0], False)
    model = Model(learner.network, learner.first_params(examples), learner.reader, Decision(), origin)
    save_model(model, folder / "model")

    random = np.random.default_rng(0)
    shuffled = [dataset.test[index] for index in random.permutation(len(dataset.test))]
    count = np.searchsorted(np.cumsum([len(dialogue.turns) for dialogue in shuffled]), turns) + 1
    files = {"one": [Dialogue("0", shuffled[0].turns[:1])], "many": shuffled[:count], "train": dataset.train}
    for name, dialogues in files.items():
        (folder / f"{name}.jsonl").write_bytes("".join(dialogue_line(each) + "\n" for each in dialogues).encode())
    packed = _rows(learner.reader, files["many"])
    _keep_rows(folder / "many.rows", packed, np.arange(len(packed)))
    _keep_rows(folder / "train.rows", examples.shards, random.permutation(len(examples.shards)))

    shape, settings = learner.network.architecture, learner.network.settings
    facts |= {"labels": len(dataset.task.labels), "matrix_rate": _matrix_rate(learner.network.dtype)}
    facts |= {"ours": settings.encoder.pretrained, "shards": settings.train.shards}
    facts["turns_a_step"] = round(sum(len(dialogue.turns) for dialogue in dataset.train) / len(examples))
    # A pooled layer works out keys and values for each token, and the rest for each turn.
    layer, keys_and_values = 8 * shape.width**2 + 4 * shape.width * shape.inner, 4 * shape.width**2
    facts["flops_a_turn"] = settings.encoder.pooled_layers(shape.layers) * (layer - keys_and_values)
    facts["flops_a_token"] = shape.layers * layer - facts["flops_a_turn"]
    (folder / "facts.json").write_text(json.dumps(facts))
    return facts


def _density(shards):
    turns = int((shards.target_turns >= 0).sum())
    return {"tokens": shards.fill * len(shards) * shards.token_slots / turns, "fill": shards.fill}


def label(folder):
    model = erc_jax.load(folder / "model", precision=workload.facts(folder)["precision"])
    dialogues = workload.read(folder, "many")
    model.predict_many(dialogues)
    rate = sum(map(len, dialogues)) / workload.median_seconds(folder, model.predict_many, dialogues)

    def start_chat():
        chat = model.session()
        return lambda speaker, text: chat.add(text, speaker)

    result = {"rate": rate, "session_seconds": workload.seconds(model.session)}
    result["live"] = workload.live_seconds(folder, dialogues, start_chat)
    return result | _density(_rows(model.reader, list(as_dialogues(dialogues))))


def train(folder):
    from erc_jax.training.loop import Trainer

    trainer = Trainer(*_learner(workload.facts(folder)))
    steps = itertools.chain.from_iterable(map(trainer.examples.epoch, itertools.count()))

    def run(count):
        for block in itertools.islice(steps, count):
            trainer.state, _ = trainer.step(trainer.state, trainer.frozen, *block)
        jax.block_until_ready(trainer.state)

    first_step = workload.seconds(run, 1)
    run(workload.WARM_UP_STEPS - 1)
    # Every step has the same shape and cost, so an epoch's turns over its steps is the exact number in a step.
    turns, count = (trainer.examples.shards.target_turns >= 0).sum(), workload.training_steps(folder)
    rate = turns / len(trainer.examples) * count / workload.median_seconds(folder, run, count)
    return {"rate": rate, "first_step": first_step} | _density(trainer.examples.shards)
