"""A trained model, which labels dialogues in bulk or live."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from erc_jax import devices
from erc_jax.data.coerce import as_dialogue, as_dialogues
from erc_jax.data.dialogue import Dialogue, Turn, turns_of
from erc_jax.inference.decision import Decision
from erc_jax.inference.lexicon import Lexicon, blended
from erc_jax.inference.prediction import Prediction
from erc_jax.inference.predictor import Predictor
from erc_jax.inference.reader import Reader
from erc_jax.inference.session import LivePrograms, Session
from erc_jax.models.encoders.transformer import narrowed
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Network, Params

_TURNS_A_GROUP = 2048  # enough to pack rows well, and few enough to keep memory flat


@dataclass(frozen=True)
class Origin:
    """What a model remembers of its training data."""

    data: str
    headline: str
    note: str
    most_frequent: str
    several_labels: bool  # whether turns had several labels, even if the model was taught only the strongest


class Model:
    def __init__(
        self,
        network: Network,
        params: Params,
        reader: Reader,
        decision: Decision,
        origin: Origin,
        lexicon: Lexicon | None = None,
    ) -> None:
        self.network, self.reader, self.decision, self.origin = network, reader, decision, origin
        self.task, self.lexicon = network.task, lexicon
        self.params = devices.replicate(params)
        self.predictor = Predictor(network)

    def predict(self, dialogue: object) -> list[Prediction]:
        """Labels one dialogue: a list of texts, of (speaker, text) pairs or of Turns, or a Dialogue."""
        return self.predict_many([as_dialogue(dialogue, "0")])[0]

    def predict_many(self, dialogues: object, *, steady: bool = False) -> list[list[Prediction]]:
        """Labels a list of dialogues, or a data frame, many at a time.

        With `steady`, it keeps to the few shapes that `steady.warm_up` compiles.
        """
        return list(self.predict_each(dialogues, steady=steady))

    def predict_each(self, dialogues: object, *, steady: bool = False) -> Iterator[list[Prediction]]:
        """Like `predict_many`, but takes and gives dialogues as it goes, in bounded memory."""
        for group in _groups(as_dialogues(dialogues)):
            turns = [(dialogue.id, number, turn) for dialogue in group for number, turn in enumerate(dialogue.turns)]
            predictions = iter(self.describe(turns, self.outputs(group, steady=steady)) if turns else ())
            yield from ([next(predictions) for _ in dialogue.turns] for dialogue in group)

    def session(self, id: str = "0") -> Session:
        """A live conversation. The first call compiles everything that any turn can need."""
        return Session(self._live, self._describe_live, id)

    def _describe_live(self, turns: Sequence[tuple[str, int, Turn]], outputs: Outputs) -> list[Prediction]:
        return self.describe(turns, self.with_lexicon(outputs, (turn for _, _, turn in turns)))

    @functools.cached_property
    def working_params(self) -> Params:
        """What labelling runs on. `params` stays float32, for saving and for training on."""
        return narrowed(self.params, self.network.dtype)

    @functools.cached_property
    def _live(self) -> LivePrograms:
        return LivePrograms(self.network, self.working_params, self.reader, self.predictor.encoding)

    def outputs(self, dialogues: Sequence[Dialogue], *, cache: bool = False, steady: bool = False) -> Outputs:
        """Before calibration: NumPy arrays, with a row for each turn."""
        turns = self.reader.read(dialogues, cache=cache, steady=steady)
        return self.with_lexicon(self.predictor(self.working_params, turns, steady=steady), turns_of(dialogues))

    def with_lexicon(self, outputs: Outputs, turns: Iterable[Turn]) -> Outputs:
        """From the network's own outputs for these turns."""
        if self.lexicon is None:
            return outputs
        return blended(outputs, self.lexicon.logits(turns), self.lexicon.share, self.task.multi_label)

    def describe(self, turns: Sequence[tuple[str, int, Turn]], outputs: Outputs) -> list[Prediction]:
        """`turns` holds the dialogue's id, the number and the turn for each row of `outputs`."""
        names, (table, decided) = self.task.labels, self.decision.apply(outputs)
        levels = None if outputs.intensity is None else np.rint(outputs.intensity).astype(int).tolist()
        # The labels given come first, and of those the most probable.
        ranked, counts = np.lexsort((-table, ~decided)).tolist(), decided.sum(1).tolist()
        predictions = []
        for row, probabilities in enumerate(table.tolist()):
            found = ranked[row][: counts[row]]
            intensity = None
            if levels is not None:
                intensity = {names[k]: 0 if names[k] == self.task.neutral else levels[row][k] for k in found}
            id, number, turn = turns[row]
            labels, by_name = tuple([names[k] for k in found]), dict(zip(names, probabilities, strict=True))
            predictions.append(Prediction(id, number, turn.speaker, turn.text, labels, by_name, intensity))
        return predictions


def _groups(dialogues: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    group: list[Dialogue] = []
    turns = 0
    for dialogue in dialogues:
        group.append(dialogue)
        if (turns := turns + len(dialogue.turns)) >= _TURNS_A_GROUP:
            yield group
            group, turns = [], 0
    if group:
        yield group
