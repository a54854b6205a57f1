"""On four virtual devices."""

import functools
import math
import re
import signal
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from erc_jax import devices
from erc_jax.config import read_settings
from erc_jax.training.learner import Learner, with_head
from erc_jax.training.loop import Trainer
from tests import toys
from tests.processes import Process, result
from tests.test_promises import KINDS
from tests.training.runs import outcome, train_with_mishap


def build(system, settings):
    settings = read_settings(system, "toy", overrides=[f"{key}={value}" for key, value in settings.items()])
    dataset = with_head(toys.dataset(6), settings)
    return Trainer(Learner.create(dataset, settings), dataset)


def exchanged(function, *arguments):
    """How many numbers each kind of collective gives, in the compiled program."""
    sizes = {}
    program = function.lower(*arguments).compile().as_text()
    for shapes, kind in re.findall(r"= (.*?) (all-[a-z-]+|collective-[a-z-]+|reduce-scatter)\(", program):
        size = sum(math.prod(map(int, re.findall(r"\d+", axes))) for axes in re.findall(r"\[([\d,]*)\]", shapes))
        sizes[kind] = sizes.get(kind, 0) + size
    return sizes


def inspect_step(system, settings):
    run = build(system, settings | {"precision": "bfloat16"})
    arguments = run.state, run.frozen, *next(run.examples.epoch(1))
    with mock.patch.object(jax, "default_backend", lambda: "tpu"):  # a CPU traces its products in another form
        exported = jax.export.export(run.step, platforms=["cuda", "tpu"])(*arguments)
    jax.clear_caches()
    return {
        "exported": (exported.platforms, exported.nr_devices, "bf16" in exported.mlir_module()),
        "exchanged": exchanged(run.step, *arguments),
        "weights": sum(array.size for array in run.state.trained.values()),
    }


def inspect_steps(toy_settings):
    first_params = Learner.first_params

    def zeros(*arguments):  # the values play no part, and drawing them has to be compiled
        shapes = jax.eval_shape(functools.partial(first_params, *arguments))
        return jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), shapes)

    Learner.first_params, found = zeros, {}
    for kind, (system, settings) in toy_settings.items():
        try:
            found[kind] = inspect_step(system, settings)
        except Exception as error:  # one kind's failure should not hide the others
            found[kind] = dict.fromkeys(("exported", "exchanged", "weights"), repr(error))
    return found


@pytest.fixture(scope="module")
def steps(toy_settings, tmp_path_factory):
    return result(tmp_path_factory.mktemp("steps"), inspect_steps, toy_settings, devices=4)


@pytest.mark.parametrize("kind", KINDS)
def test_the_bfloat16_step_lowers_for_four_gpus_or_tpus(steps, kind):
    assert steps[kind]["exported"] == (("cuda", "tpu"), 4, True)


@pytest.mark.parametrize("kind", KINDS)
def test_devices_exchange_gradients_and_no_batch(steps, kind):
    assert list(steps[kind]["exchanged"]) == ["all-reduce"], steps[kind]
    assert steps[kind]["exchanged"]["all-reduce"] <= steps[kind]["weights"] + 8  # the loss, and what it is divided by


def exchanged_by_a_sort():
    def transform(_, values):
        return jnp.sort(values, axis=0)

    values = devices.spread(np.ones((8, 8), np.float32))
    return [exchanged(jax.jit(each), None, values) for each in (transform, devices.on_own_shards(transform))]


def test_the_check_sees_the_exchange_that_a_sort_would_cause(tmp_path):
    assert result(tmp_path, exchanged_by_a_sort, devices=4) == [{"all-to-all": 32}, {}]


def memory_and_losses(system, settings):
    run = build(system, settings)

    def share():
        arrays = jax.tree.leaves((run.state, run.frozen))
        return sum(array.addressable_shards[0].data.nbytes for array in arrays) / sum(array.nbytes for array in arrays)

    return share(), list(run.epoch(1)), share()


def test_sharded_state_takes_a_quarter_of_the_memory_and_changes_no_loss(tmp_path, toy_settings):
    system, settings = toy_settings["onepass"]
    settings = settings | {"precision": "float32", "train.shards": 4, "train.microbatches": 2}
    _, expected, _ = result(tmp_path, memory_and_losses, system, settings)
    at_first, losses, at_last = result(
        tmp_path, memory_and_losses, system, settings | {"train.shard_weights": True}, devices=4
    )
    assert 0.25 <= at_first == at_last < 0.26
    assert len(losses) > 1
    assert_allclose(losses, expected, atol=1e-4)


def test_a_checkpoint_moves_from_four_devices_to_one_and_back(tmp_path):
    workdir, narrow = tmp_path / "run", {"train.shards": 3}
    stop = "signal", "step", 6, signal.SIGTERM
    sharded = narrow | {"train.shard_weights": True}
    first = Process(tmp_path, train_with_mishap, workdir, sharded, *stop, devices=4).wait()
    second = Process(tmp_path, train_with_mishap, workdir, narrow, *stop).wait()
    third = Process(tmp_path, train_with_mishap, workdir, sharded, devices=4).wait()
    assert [each.status for each in (first, second, third)] == [143, 143, 0], third.output
    assert "Resuming after" in second.output and "Resuming after" in third.output
    assert "Only 3 of 4 devices have work" in first.output and "set train.shards=4" in first.output
    assert "have work" not in second.output
    result(tmp_path, train_with_mishap, tmp_path / "unbroken", narrow)
    (weights, epochs, _), (expected, expected_epochs, _) = outcome(workdir), outcome(tmp_path / "unbroken")
    assert_allclose(epochs, expected_epochs, atol=1e-4)
    for name, array in expected.items():
        assert_allclose(weights[name], array, atol=1e-4)
