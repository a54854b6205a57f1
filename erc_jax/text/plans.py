"""Decides which turns share a shard: by rows of tokens, by targets with their windows, or by whole dialogues."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from erc_jax.models.batch import NOTHING
from erc_jax.settings import EncoderSettings, Settings
from erc_jax.text.bins import best_fit, bucket
from erc_jax.text.packing import Passage, Plan, Shape, Shards, Turns, stack
from erc_jax.text.stretches import Limit, Stretch, stretches

SHORTEST_FULL_ROW = 64  # shorter rows pack badly, and longer ones spend more on attention
SHORT_DIALOGUE = 32
_TOKENS_A_CALL = 512
_TURNS_A_CALL = 256
_TOKENS_WORTH_A_SHAPE = 4096  # fewer save less than another compilation costs


def row_length(tokens: int, settings: EncoderSettings) -> int:
    return min(max(bucket(tokens), 16), settings.row_tokens)


class _Passages:
    """The token sequences that give a run of turns their vectors, which never depend on where the run starts."""

    def __init__(self, turns: Turns, settings: EncoderSettings) -> None:
        self._tokens, self._texts = turns.tokens or [], turns.texts
        lengths = [len(tokens) for tokens in self._tokens]
        self.stretches = list(stretches(lengths, turns.text_place, Limit.of_tokens(settings)))
        self._stretch_of = [each for each in self.stretches for _ in range(each.fresh, each.stop)]

    def __call__(self, turns: range, slot: int = 0) -> list[Passage]:
        """For `turns` in the slots from `slot` on."""
        start, stop, slot = (number * self._texts for number in (turns.start, turns.stop, slot))
        return [
            [
                (slot + text - start if text >= max(start, each.fresh) else NOTHING, self._tokens[text])
                for text in range(each.first, min(each.stop, stop))
            ]
            for each in dict.fromkeys(self._stretch_of[start:stop])
        ]


def _size(passage: Passage) -> int:
    return 1 + sum(len(tokens) for _, tokens in passage)


def _packing_length(sizes: Sequence[int], settings: EncoderSettings) -> int:
    return row_length(max(*sizes, min(sum(sizes), SHORTEST_FULL_ROW)), settings) if sizes else 0


def _in_rows(passages: Sequence[Passage], length: int) -> list[list[Passage]]:
    return [[passages[each] for each in row] for row in best_fit(list(map(_size, passages)), length)]


def steady_rows(settings: EncoderSettings) -> list[tuple[int, int]]:
    """The few shapes, as (length, rows a call), that serve any input."""
    lengths = sorted({min(length, settings.row_tokens) for length in (SHORTEST_FULL_ROW, 128, settings.row_tokens)})
    return list(dict.fromkeys([(lengths[0], 1), *((length, max(256 // length, 1)) for length in lengths)]))


def _tokens_a_slot(tokens_a_turn: float) -> int:
    """Leaves room for half as many turns again as an average row has."""
    return next((tokens for tokens in (8, 4, 2) if 1.5 * tokens <= tokens_a_turn), 1)


def pack_rows(
    turns: Turns, wanted: Sequence[bool], settings: EncoderSettings, *, full_rows: bool = False, steady: bool = False
) -> Shards:
    """One row a shard, filled with whole stretches. Rows are as short as packs well, unless `full_rows`."""
    passages = _Passages(turns, settings)
    needed = [range(each.fresh, each.stop) for each in passages.stretches if any(wanted[each.fresh : each.stop])]
    sizes = [_size(*passages(run)) for run in needed]
    length = settings.row_tokens if full_rows else _packing_length(sizes, settings)
    rows_a_call = max(_TOKENS_A_CALL // length, 1)
    if steady:
        first, *others = steady_rows(settings)
        fitting = (shape for shape in others or [first] if shape[0] >= max(sizes))
        length, rows_a_call = first if sum(sizes) <= first[0] else next(fitting)
    # As many turn slots as token slots always suffice, and cost little unless layers work on them.
    slots = length
    if settings.pools_early:
        fitted = full_rows or (not steady and sum(sizes) > _TOKENS_WORTH_A_SHAPE)
        slots = length // (_tokens_a_slot(sum(sizes) / sum(map(len, needed))) if fitted else 4)
        # The rare stretch with more turns than that is read again for the rest.
        needed = [run[start : start + slots] for run in needed for start in range(0, len(run), slots)]
        sizes = [_size(*passages(run)) for run in needed]
    plans = []
    for members in best_fit(sizes, length, lambda members: sum(len(needed[each]) for each in members) <= slots):
        plan = Plan(rows=[[]])
        for run in (needed[member] for member in members):
            plan.rows[0] += passages(run, len(plan.turns))
            plan.targets += [slot for slot, turn in enumerate(run, len(plan.turns)) if wanted[turn]]
            plan.turns += run
        plans.append(plan)
    return stack(turns, plans, Shape(slots, slots, 1, length), busy_cpu=rows_a_call, steady=steady)


def pack_bags(turns: Turns, vocabulary: int) -> Shards:
    """For subword vectors alone, in one shape. No turn has more subwords than the vocabulary."""
    assert turns.subwords is not None
    room = max(vocabulary, 16 * _TURNS_A_CALL)
    sizes = [max(len(subwords), -(-room // _TURNS_A_CALL)) for subwords in turns.subwords]
    plans = [Plan(members, targets=list(range(len(members)))) for members in best_fit(sizes, room)]
    return stack(turns, plans, Shape(_TURNS_A_CALL, _TURNS_A_CALL, subwords=room), steady=True)


def pack_windows(
    turns: Turns, wanted: Iterable[int], settings: EncoderSettings, *, targets: int, reach: int, steady: bool = False
) -> Shards:
    """`targets` wanted turns a shard, in the order given, each after up to `reach` earlier turns."""
    plans: list[Plan] = []
    for count, turn in enumerate(wanted):
        if count % targets == 0:
            plans.append(Plan())
        plan, first = plans[-1], turn - min(turns.place[turn], reach)
        if plan.turns and first <= plan.turns[-1] < turn:
            first = plan.turns[-1] + 1
        plan.turns += range(first, turn + 1)
        plan.place += turns.place[first : turn + 1]
        plan.targets.append(len(plan.turns) - 1)

    length = 0
    if turns.tokens is not None:
        passages = _Passages(turns, settings)
        needed = [[each for run in _runs(plan.turns) for each in passages(*run)] for plan in plans]
        length = _packing_length([_size(each) for shard in needed for each in shard], settings)
        for plan, shard in zip(plans, needed, strict=True):
            plan.rows = _in_rows(shard, length)
    slots = max(len(plan.turns) for plan in plans)
    slots = targets + reach if slots <= targets + reach else bucket(slots)
    return stack(turns, plans, Shape(slots, targets, max(len(plan.rows) for plan in plans), length), steady=steady)


def _runs(turns: Sequence[int]) -> Iterable[tuple[range, int]]:
    """Each run of consecutive turns, with its first slot."""
    starts = [slot for slot, turn in enumerate(turns) if slot == 0 or turn != turns[slot - 1] + 1]
    return ((range(turns[a], turns[b - 1] + 1), a) for a, b in itertools.pairwise([*starts, len(turns)]))


def _dialogues(turns: Turns, settings: Settings) -> list[Stretch]:
    return list(stretches([1] * len(turns.place), turns.place, Limit.of_turns(settings.context)))


def _end_to_end(dialogues: Iterable[Stretch], wanted: Sequence[bool]) -> Plan:
    """Each slot is its own target's seat, so that a CRF finds the turns in order."""
    plan = Plan()
    for first, fresh, stop in dialogues:
        seats = enumerate(range(first, stop), len(plan.turns))
        plan.targets += [slot if turn >= fresh and wanted[turn] else NOTHING for slot, turn in seats]
        plan.turns += range(first, stop)
        plan.place += range(stop - first)
    return plan


def pack_dialogues(turns: Turns, wanted: Sequence[bool], settings: Settings) -> Shards:
    """For training: whole dialogues, in shards as large as the largest needs, and at least `train.shard_turns`."""
    dialogues = [each for each in _dialogues(turns, settings) if any(wanted[each.fresh : each.stop])]
    # In random order, since files are often sorted by label.
    dialogues = [dialogues[each] for each in np.random.default_rng(settings.seed).permutation(len(dialogues))]
    counts, passages = [each.stop - each.first for each in dialogues], _Passages(turns, settings.encoder)
    rows = length = 0
    if turns.tokens is None:
        bins = best_fit(counts, max(*counts, settings.train.shard_turns))
    else:  # tokens are what costs, so shards are filled by them
        sizes = [list(map(_size, passages(range(each.first, each.stop)))) for each in dialogues]
        totals, length = list(map(sum, sizes)), _packing_length(list(itertools.chain(*sizes)), settings.encoder)

        def rows_for(members: Iterable[int]) -> int:
            return len(best_fit([size for member in members for size in sizes[member]], length))

        least = -(-settings.train.shard_turns * sum(totals) // (sum(counts) * length))
        rows = max(least, *(rows_for([member]) for member in range(len(sizes))))
        bins = best_fit(totals, rows * length, lambda members: rows_for(members) <= rows)
    plans = []
    for members in bins:
        plans.append(_end_to_end((dialogues[member] for member in members), wanted))
        slots = itertools.accumulate((counts[member] for member in members[:-1]), initial=0)
        runs = (range(dialogues[member].first, dialogues[member].stop) for member in members)
        plans[-1].rows = _in_rows(list(itertools.chain(*map(passages, runs, slots, strict=True))), length)
    most = max(len(plan.turns) for plan in plans)
    return stack(turns, plans, Shape(most, most, rows, length))


def pack_for_training(turns: Turns, labelled: np.ndarray, settings: Settings) -> Shards:
    if settings.reach is None:
        return pack_dialogues(turns, labelled.tolist(), settings)
    if settings.shard_is_row:
        return pack_rows(turns, labelled.tolist(), settings.encoder, full_rows=True)
    # Dialogues in random order, since files are often sorted by label.
    dialogue = np.cumsum(np.asarray(turns.place) == 0) - 1
    rank = np.random.default_rng(settings.seed).permutation(dialogue[-1] + 1)[dialogue]
    order = np.argsort(rank, kind="stable")
    wanted = order[labelled[order]].tolist()
    return pack_windows(turns, wanted, settings.encoder, targets=settings.train.shard_turns, reach=settings.reach)


def dialogue_slots(turns: int, settings: Settings) -> int:
    """One of two sizes, as each costs a compilation."""
    return min(SHORT_DIALOGUE, settings.context.stretch) if turns <= SHORT_DIALOGUE else settings.context.stretch


def pack_for_labelling(turns: Turns, settings: Settings, *, steady: bool = False) -> Shards:
    """Every turn, once it is a vector."""
    count = len(turns.place)
    if settings.reach is not None:
        targets = 64 if steady else min(max(bucket(count), 8), _TURNS_A_CALL)
        return pack_windows(turns, range(count), settings.encoder, targets=targets, reach=settings.reach, steady=steady)
    dialogues, wanted = _dialogues(turns, settings), [True] * count
    counts = [each.stop - each.first for each in dialogues]
    slots = dialogue_slots(max(counts), settings)
    plans = [_end_to_end((dialogues[member] for member in members), wanted) for members in best_fit(counts, slots)]
    return stack(turns, plans, Shape(slots, slots), busy_cpu=4 if steady else 8, steady=steady)
