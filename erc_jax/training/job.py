"""A whole run: read the data, train, save the model, and score it on test once."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from erc_jax import devices, hosts, places
from erc_jax.inference.model import Model
from erc_jax.inference.saved import load_model
from erc_jax.settings import Settings, TrainSettings
from erc_jax.terminal import say
from erc_jax.training.checkpoints import Checkpoints
from erc_jax.training.conclusion import conclude
from erc_jax.training.loop import fit
from erc_jax.training.preparation import Request, prepare
from erc_jax.training.workdir import claim, default_workdir, is_finished


class Finished(NamedTuple):
    workdir: places.Place
    model: Model
    metrics: dict[str, Any]


def run_job(request: Request, where: str | Path | None) -> Finished:
    chosen = places.located(where) if where else None
    hosts.join()
    run = prepare(request)
    settings, identity = run.learner.network.settings, run.identity
    folder = chosen or default_workdir(run.name, identity)
    with places.reaching(folder), claim(folder, identity) as workdir:
        if hosts.from_first(lambda: is_finished(folder)):
            say(f"This run has already finished in {folder}.")
            with places.local_copy(folder) as copy:
                metrics = json.loads((copy / "metrics.json").read_bytes())
                return Finished(folder, load_model(copy, settings.precision), metrics)
        say(f"Training in {folder}.")
        _mention_idle_devices(settings.train)
        checkpoints = Checkpoints(workdir, settings.train.checkpoint_minutes)
        with devices.memory_advice(_ways_to_save_memory(settings)):
            params, dev, progress = fit(run.learner, run.dataset, workdir, checkpoints)
        history, best_epoch = progress.history, progress.best_epoch
        del progress  # which holds the optimiser's state
        model, metrics, write = conclude(run, params, dev, history, best_epoch)
        workdir.publish(write)
        checkpoints.keep_newest()
        return Finished(folder, model, metrics)


def _mention_idle_devices(train: TrainSettings) -> None:
    shards, count = train.shards // train.microbatches, devices.count()
    each = -(-shards // count)
    if (busy := -(-shards // each)) < count:
        say(
            f"Only {busy} of {count} devices have work, as a step has {shards} shards at a time. "
            f"To use all, set train.shards={each * count * train.microbatches}; larger steps may need higher rates."
        )


def _ways_to_save_memory(settings: Settings) -> str:
    train, encoder = settings.train, settings.encoder
    ways = {
        f"raise train.microbatches (now {train.microbatches})": train.shards > train.microbatches * devices.count(),
        "set train.shard_weights=true": devices.count() > 1 and not train.shard_weights,
        "set encoder.remat=true": encoder.fine_tune and not encoder.remat,
        f"lower train.shard_turns (now {train.shard_turns})": not settings.shard_is_row,
        f"lower context.stretch (now {settings.context.stretch})": settings.reach is None,
        f"lower encoder.row_tokens (now {encoder.row_tokens})": encoder.reads_rows,
    }
    return f"To train in less, {' or '.join(way for way, helps in ways.items() if helps)}."
