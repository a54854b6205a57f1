import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.data.corpora import load_corpus
from erc_jax.models.batch import NOTHING
from erc_jax.settings import ContextSettings, EncoderSettings, Settings, TrainSettings
from erc_jax.text.bins import best_fit, bucket
from erc_jax.text.packing import Turns
from erc_jax.text.plans import pack_dialogues, pack_rows, pack_windows
from erc_jax.text.stretches import Limit, stretches

SETTINGS = EncoderSettings(view="dialogue", row_tokens=16, carry_tokens=6)
LIMIT = Limit.of_tokens(SETTINGS)
START = 9999

# For each dialogue, each turn's number of tokens and whether it is wanted.
corpora_of = st.lists(
    st.lists(st.tuples(st.integers(1, 15), st.booleans()), min_size=1, max_size=12), min_size=1, max_size=5
)


def flattened(dialogues):
    """Every token of a turn is that turn's number."""
    lengths, wanted = map(list, zip(*(turn for dialogue in dialogues for turn in dialogue), strict=True))
    wanted[-1] = True
    place = [number for dialogue in dialogues for number in range(len(dialogue))]
    tokens = [[turn] * length for turn, length in enumerate(lengths)]
    return Turns(place, np.arange(len(place))[:, None], tokens, tokens, START), lengths, wanted


@given(st.integers(1, 10**6))
def test_a_bucket_holds_its_size_with_at_most_half_to_spare(size):
    assert size <= bucket(size) <= 1.5 * size
    assert bucket(bucket(size)) == bucket(size)


@given(st.lists(st.integers(1, 20)))
def test_best_fit_places_everything_once_and_leaves_one_bin_half_empty_at_most(sizes):
    bins = best_fit(sizes, 20)
    assert sorted(item for each in bins for item in each) == list(range(len(sizes)))
    loads = [sum(sizes[item] for item in each) for each in bins]
    assert max(loads, default=0) <= 20
    assert sum(load <= 10 for load in loads) <= 1


@given(corpora_of, st.integers(1, 60))
def test_stretches_cover_each_turn_once_and_look_only_backwards(dialogues, stop):
    turns, lengths, _ = flattened(dialogues)
    found = list(stretches(lengths, turns.place, LIMIT))
    assert [turn for each in found for turn in range(each.fresh, each.stop)] == list(range(len(lengths)))
    for first, fresh, end in found:
        assert 1 + sum(lengths[first:end]) <= SETTINGS.row_tokens
        assert sum(lengths[first:fresh]) <= SETTINGS.carry_tokens
        assert 0 not in turns.place[first + 1 : end]
    shorter = list(stretches(lengths[:stop], turns.place[:stop], LIMIT))
    assert [each[:2] for each in shorter] == [each[:2] for each in found[: len(shorter)]]


def test_a_new_stretch_carries_the_last_turns_that_fit():
    assert list(stretches([5, 3, 3, 3, 4, 15], range(6), LIMIT)) == [(0, 0, 4), (2, 4, 5), (5, 5, 6)]


def check_targets(shards, turns, lengths, wanted):
    assert sorted(shards.target_turns[shards.target_turns != NOTHING]) == np.flatnonzero(wanted).tolist()
    batch = shards.take(np.arange(len(shards)))
    for shard, target in np.argwhere(batch.targets != NOTHING):
        slot, turn = batch.targets[shard, target], shards.target_turns[shard, target]
        own = batch.rows.tokens[shard][batch.rows.turn[shard] == slot]
        assert own[own != START].tolist() == [turn] * lengths[turn]
        assert batch.subwords.tokens[shard][batch.subwords.turn[shard] == slot].tolist() == [turn] * lengths[turn]
        yield batch.vectors[shard, : slot + 1, 0].tolist(), turn, batch.place[shard, slot]


@given(corpora_of, st.sampled_from([0, 0.5]), st.sampled_from([{}, {"full_rows": True}, {"steady": True}]))
def test_rows_hold_each_wanted_turn_once(dialogues, pooled_share, options):
    turns, lengths, wanted = flattened(dialogues)
    shards = pack_rows(turns, wanted, dataclasses.replace(SETTINGS, pooled_share=pooled_share), **options)
    for slots, turn, _ in check_targets(shards, turns, lengths, wanted):
        assert slots[-1] == turn


def test_turns_past_a_rows_slots_get_another_row_with_all_their_context():
    turns, _, wanted = flattened([[(1, True)] * 6])
    batch = pack_rows(turns, wanted, dataclasses.replace(SETTINGS, pooled_share=0.5)).take(np.arange(2))
    assert batch.targets.shape == (2, 4)
    read = {tuple(row[turn != NOTHING]): row[:7].tolist() for [row], [turn] in zip(*batch.rows[::3], strict=True)}
    assert read[4, 5] == [START, *range(6)]


@given(corpora_of, st.integers(1, 5), st.integers(0, 4))
def test_each_target_stands_after_its_history(dialogues, targets, reach):
    turns, lengths, wanted = flattened(dialogues)
    shards = pack_windows(turns, np.flatnonzero(wanted).tolist(), SETTINGS, targets=targets, reach=reach)
    for slots, turn, place in check_targets(shards, turns, lengths, wanted):
        assert place == turns.place[turn]
        history = min(reach, turns.place[turn])
        assert slots[-1 - history :] == list(range(turn - history, turn + 1))


@given(corpora_of, st.integers(1, 30), st.integers(4, 14))
def test_each_target_stands_in_its_whole_dialogue_or_a_stretch_of_it(dialogues, shard_turns, stretch):
    turns, lengths, wanted = flattened(dialogues)
    context, train = ContextSettings("dag", stretch=stretch), TrainSettings(shard_turns=shard_turns)
    shards = pack_dialogues(turns, wanted, Settings(encoder=SETTINGS, context=context, train=train))
    for slots, turn, place in check_targets(shards, turns, lengths, wanted):
        assert place == turns.place[turn] if turns.place[turn] < stretch else stretch // 4 <= place < stretch
        assert slots[-1 - place :] == list(range(turn - place, turn + 1))


@pytest.mark.parametrize("letters_a_token", [4, 12, 40])
def test_rows_of_a_real_corpus_are_95_percent_full(corpora, letters_a_token):
    dialogues = load_corpus("meld").train
    tokens = [[0] * (3 + len(turn.text) // letters_a_token) for dialogue in dialogues for turn in dialogue.turns]
    turns = Turns([number for dialogue in dialogues for number in range(len(dialogue.turns))], tokens=tokens)
    settings = EncoderSettings(view="dialogue", pooled_share=0.25)
    assert pack_rows(turns, [True] * len(tokens), settings, full_rows=True).fill > 0.95
