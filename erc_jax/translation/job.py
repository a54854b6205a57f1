"""The whole job: translate, try a second model, set doubts aside for review, merge corrections, write."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from erc_jax.data.dialogue import Dialogue
from erc_jax.data.files.jsonl import dialogue_line
from erc_jax.errors import ErcError
from erc_jax.storage import staged
from erc_jax.terminal import progress_bar
from erc_jax.translation.doubts import Translation, doubts
from erc_jax.translation.journal import Journal, open_journal
from erc_jax.translation.review import Draft, read_corrections, review_files, write_review
from erc_jax.translation.sentences import Piece, take_apart

Splits = Mapping[str, Sequence[Dialogue]]
Translate = Callable[[Sequence[str]], list[Translation]]


@dataclass(frozen=True)
class Settings:
    """Everything but the data that decides the result."""

    source: str
    target: str
    models: tuple[str, ...]  # each gets what those before it were unsure of
    threshold: float
    shorthand: Mapping[str, str]


@dataclass(frozen=True)
class Summary:
    texts: int  # distinct ones, as are the other counts
    corrected: int
    to_review: int


def _load_model(name: str, source: str, target: str) -> Translate:
    from erc_jax.translation.translator import Translator

    return Translator(name, source, target)


def _digest(lines: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.encode())
    return digest.hexdigest()


def _lines(splits: Splits) -> list[str]:
    return [dialogue_line(one, None if name == "all" else name) + "\n" for name in splits for one in splits[name]]


def _first_places(splits: Splits) -> dict[str, str]:
    places: dict[str, str] = {}
    for name, dialogues in splits.items():
        for dialogue in dialogues:
            for number, turn in enumerate(dialogue.turns):
                places.setdefault(turn.text, f"{name}, dialogue {dialogue.id}, turn {number}".removeprefix("all, "))
    return places


def _retold(dialogue: Dialogue, texts: Mapping[str, str]) -> Dialogue:
    return replace(dialogue, turns=tuple(replace(turn, text=texts[turn.text]) for turn in dialogue.turns))


def _translate(sentences: list[str], settings: Settings, journal: Journal, batch_size: int) -> dict[str, Translation]:
    loaded: dict[str, Translate] = {}
    best: dict[str, Translation] = {}
    for place, name in enumerate(settings.models):
        done = journal.translations(name)
        # Like lengths waste least on padding. The longest go first, so that a lack of memory shows at once.
        pending = sorted((sentence for sentence in sentences if sentence not in done), key=len, reverse=True)
        if pending:
            # All the models load now, so that a mistake in the second does not show hours later.
            loaded = loaded or {n: _load_model(n, settings.source, settings.target) for n in settings.models[place:]}
            with progress_bar() as bar:
                task = bar.add_task(name, total=len(sentences), completed=len(sentences) - len(pending))
                for start in range(0, len(pending), batch_size):
                    batch = pending[start : start + batch_size]
                    translated = dict(zip(batch, loaded[name](batch), strict=True))
                    journal.add(name, translated)
                    done |= translated
                    bar.advance(task, len(batch))
        for sentence in sentences:
            candidates = best.get(sentence, done[sentence]), done[sentence]
            best[sentence] = max(candidates, key=lambda one: (not one.fault, bool(one.text), one.confidence))
        sentences = [one for one in sentences if best[one].fault or best[one].confidence < settings.threshold]
    return best


def _draft(text: str, place: str, pieces: list[Piece], best: Mapping[str, Translation], threshold: float) -> Draft:
    sentences = [piece.text for piece in pieces if piece.translate]
    # An empty translation leaves the source in place; it is marked for review.
    parts = [(best[piece.text].text or piece.text) if piece.translate else piece.text for piece in pieces]
    reasons = dict.fromkeys(reason for one in sentences for reason in doubts(one, best[one], threshold))
    confidence = min((best[one].confidence for one in sentences), default=1.0)
    return Draft(text, place, " ".join(parts) if sentences else text, confidence, "; ".join(reasons))


def translate_splits(splits: Splits, settings: Settings, output: Path, batch_size: int) -> Summary:
    """Writes the translated dialogues to `output`. Called again, it resumes, and merges corrections."""
    places = _first_places(splits)
    pieces = {text: take_apart(text, settings.shorthand) for text in places}
    sentences = list(dict.fromkeys(piece.text for some in pieces.values() for piece in some if piece.translate))
    identity = {
        "data": _digest(_lines(splits)),
        "languages": (settings.source, settings.target),
        "models": settings.models,
        "threshold": settings.threshold,
        "shorthand": sorted(settings.shorthand.items()),
    }
    progress = output.with_suffix(".progress")
    if output.exists() and not progress.exists():
        raise ErcError(f"{output} already exists. Move it away, or choose another --output.")
    output.parent.mkdir(parents=True, exist_ok=True)
    with open_journal(progress, identity) as journal:
        if output.exists() and not journal.wrote(hashlib.sha256(output.read_bytes()).hexdigest()):
            raise ErcError(f"{output} is not as this job wrote it. Move it away, and it will be written anew.")
        best = _translate(sentences, settings, journal, batch_size)
        drafts = [_draft(text, place, pieces[text], best, settings.threshold) for text, place in places.items()]
        corrections = read_corrections(output, drafts)
        final = {draft.source: draft.translation for draft in drafts} | corrections
        lines = _lines({name: [_retold(one, final) for one in dialogues] for name, dialogues in splits.items()})
        journal.add_output(_digest(lines))
        with staged(output) as path, path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines)
        doubtful = [draft for draft in drafts if draft.reasons and draft.source not in corrections]
        if doubtful and not review_files(output):  # one that exists may hold somebody's work
            write_review(output, doubtful)
    return Summary(len(drafts), len(corrections), len(doubtful))
