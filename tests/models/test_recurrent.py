"""The recurrent layer and CUTEC's encoder against plain loops over one sequence at a time, and against PyTorch."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from erc_jax.models.batch import NOTHING, Rows
from erc_jax.models.encoders.recurrent import RecurrentEncoder
from erc_jax.models.recurrent import CELLS, Recurrent, gru_update
from erc_jax.settings import EncoderSettings
from tests.equations import affine, maps, sigmoid

BATCH, TIME, INPUT, WIDTH = 2, 7, 3, 4
INPUTS = np.random.default_rng(0).normal(size=(BATCH, TIME, INPUT)).astype(np.float32)
FIRST = np.array([[1, 0, 0, 1, 1, 0, 0], [1, 0, 0, 0, 0, 0, 1]], bool)
DIRECTIONS = ("forward", "backward")


def random_params(module, *inputs):
    rng, shapes = np.random.default_rng(1), jax.eval_shape(lambda key: module.init(key, *inputs), jax.random.key(0))
    return jax.tree.map(lambda shape: rng.normal(0, 0.6, shape.shape).astype(np.float32), shapes)


def sequences(first):
    for row, starts in enumerate(first):
        for start, stop in itertools.pairwise([*np.flatnonzero(starts), len(starts)]):
            yield row, slice(start, stop)


def one_way(kind, params, direction, sequence):
    state = memory = np.zeros(WIDTH)
    for vector in sequence:
        x, h = (
            gates.reshape(-1, WIDTH) for gates in map(affine, maps(params, direction), (vector, state), strict=True)
        )
        gates = sigmoid(x + h)
        if kind == "rnn":
            state = np.tanh(x + h)[0]
        elif kind == "lstm":
            memory = gates[1] * memory + gates[0] * np.tanh(x + h)[2]
            state = gates[3] * np.tanh(memory)
        else:
            state = (1 - gates[1]) * np.tanh(x[2] + gates[0] * h[2]) + gates[1] * state
        yield state


def by_hand(kind, params, sequence):
    outputs = [list(one_way(kind, params, "forward", sequence))]
    if "backward_input_bias" in params:
        outputs.append(list(one_way(kind, params, "backward", sequence[::-1]))[::-1])
    return np.hstack(outputs)


def layer_by_hand(kind, params, inputs, first):
    return np.vstack([by_hand(kind, params, inputs[place]) for place in sequences(first)]).reshape(BATCH, TIME, -1)


@pytest.mark.parametrize("kind", CELLS)
def test_outputs_and_gradients_follow_the_equations_wherever_sequences_start(kind):
    layer, rng = Recurrent(kind, WIDTH, bidirectional=True), np.random.default_rng(2)
    variables, cost = random_params(layer, INPUTS, FIRST), rng.normal(size=(BATCH, TIME, 2 * WIDTH))

    @jax.jit
    def run(first):
        outputs, pull_back = jax.vjp(lambda *both: layer.apply(*both, first), variables, INPUTS)
        return outputs, pull_back(jnp.asarray(cost, jnp.float32))

    @given(st.lists(st.booleans(), min_size=BATCH * TIME, max_size=BATCH * TIME))
    def check(starts):
        first = np.reshape(starts, (BATCH, TIME)) | (np.arange(TIME) == 0)
        outputs, gradients = jax.device_get(run(first))
        assert_allclose(outputs, layer_by_hand(kind, variables["params"], INPUTS, first), atol=1e-5)

        along = jax.tree.map(lambda array: rng.normal(size=array.shape), gradients)

        def moved(size):
            weights, inputs = jax.tree.map(lambda array, way: array + size * way, (variables, INPUTS), along)
            return (cost * layer_by_hand(kind, weights["params"], inputs, first)).sum()

        slope = sum(jax.tree.leaves(jax.tree.map(np.vdot, gradients, along)))
        assert slope == pytest.approx((moved(1e-6) - moved(-1e-6)) / 2e-6, rel=1e-4, abs=1e-4)

    check()


@pytest.mark.parametrize("kind", CELLS)
def test_equals_pytorch(kind):
    torch = pytest.importorskip("torch")
    layer = Recurrent(kind, WIDTH, bidirectional=True)
    variables, peer = (
        random_params(layer, INPUTS, FIRST),
        getattr(torch.nn, kind.upper())(INPUT, WIDTH, bidirectional=True),
    )
    names = itertools.product(DIRECTIONS, ("kernel", "bias"), ("input", "state"))  # in PyTorch's order
    for weight, (direction, part, source) in zip(peer.parameters(), names, strict=True):
        weight.data = torch.tensor(variables["params"][f"{direction}_{source}_{part}"].T.copy())
    outputs = np.asarray(jax.jit(layer.apply)(variables, INPUTS, FIRST))
    for place in sequences(FIRST):
        assert_allclose(outputs[place], peer(torch.tensor(INPUTS[place]))[0].detach(), atol=1e-5)


def test_gru_update_is_one_step_of_the_layer():
    params = random_params(Recurrent("gru", WIDTH), INPUTS, FIRST)["params"]
    before, after = by_hand("gru", params, INPUTS[0, :2])
    gates = map(affine, maps(params), (INPUTS[0, 1], before), strict=True)
    assert_allclose(jax.jit(gru_update)(*gates, before), after, atol=1e-5)


@pytest.mark.parametrize("kind", CELLS)
def test_bfloat16_is_close_and_lowers_for_accelerators(kind):
    layer = Recurrent(kind, WIDTH, bidirectional=True, dtype=jnp.bfloat16)
    variables = random_params(layer, INPUTS, FIRST)

    def total(variables):
        outputs = layer.apply(variables, INPUTS, FIRST)
        return outputs.sum(), outputs

    run = jax.jit(jax.grad(total, has_aux=True))
    gradients, outputs = run(variables)
    assert outputs.dtype == jnp.bfloat16
    assert_allclose(np.asarray(outputs, float), layer_by_hand(kind, variables["params"], INPUTS, FIRST), atol=0.04)
    assert all(array.dtype == jnp.float32 and np.isfinite(array).all() for array in jax.tree.leaves(gradients))
    assert jax.export.export(run, platforms=("cuda", "tpu"))(variables).platforms == ("cuda", "tpu")


@pytest.mark.parametrize("bidirectional", [False, True])
def test_the_encoder_reads_each_whole_sequence_into_its_turn(bidirectional):
    fields = (
        [3, 1, 4, 1, 5, 2, 0],
        [0, 1, 0, 1, 2, 3, 0],
        [2, 2, 4, 4, 4, 4, 1],
        [2, 2, 0, 0, 0, 0, NOTHING],
    )
    rows = Rows(*np.array(fields)[:, None, None])
    settings = EncoderSettings(recurrent="gru", subword_width=INPUT, recurrent_width=WIDTH, bidirectional=bidirectional)
    encoder = RecurrentEncoder(settings, vocabulary=6)
    variables = random_params(encoder, rows, 3)
    params, expected = variables["params"], np.zeros((3, WIDTH * (1 + bidirectional)))
    for turn, tokens in ((2, [3, 1]), (0, [4, 1, 5, 2])):
        hidden = by_hand("gru", params["layer_0"], params["table"]["embedding"][tokens])
        hidden = by_hand("gru", params["layer_1"], hidden)
        expected[turn] = [*hidden[-1, :WIDTH], *hidden[0, WIDTH:]]
    assert_allclose(jax.jit(lambda: encoder.apply(variables, rows, 3))()[0], expected, atol=1e-5)
