"""Plain text: `Name: text` transcripts, with or without a time before the name, or simply a text a line."""

import itertools
import re

from erc_jax.data.files.decode import lines
from erc_jax.data.files.table import Table
from erc_jax.data.limits import check_file_turns

_DATE = r"\d{1,4}[./-]\d{1,2}[./-]\d{2,4},?\s"
_CLOCK = r"\d{1,2}[:.]\d\d(?::\d\d)?(?:\s?[ap]\.?m\.?)?"
# WhatsApp writes "[date, time] " on iPhones and "date, time - " on Android.
_STAMP = re.compile(rf"\u200e?(?:\[((?:{_DATE})?{_CLOCK})\]|({_DATE}{_CLOCK})\s-)\s+", re.IGNORECASE)
_WORD = r'[^\s:,!?"।۔؟]{1,30}'
# Up to five words and a colon. The colon of a link, a time of day or a smiley makes no speaker.
_NAME = re.compile(rf"((?:{_WORD}\s){{0,4}}{_WORD})\s?[:：](?:\s+|$|(?<=\S.)(?=[^\W\d_])(?![DPOpo]\b))")
_STAMPED_NAME = re.compile(r"([^:]{1,100}):(?:\s+|$)")
_SAMPLE = 200


def read_transcript(name: str, text: str) -> Table:
    first = list(itertools.islice(filter(None, map(str.strip, lines(text))), _SAMPLE))
    stamped = any(map(_STAMP.match, first[:3]))
    named = sum(bool(_NAME.match(line)) for line in first)
    if not (stamped or 2 * named >= len(first) or (named > 1 and _NAME.match(first[0]))):
        return _plain_lines(name, text)

    rows: list[tuple[int, int, str | None, str | None, list[str]]] = []  # line, dialogue, time, speaker, text
    dialogue, continued, notices = 0, 0, 0
    for number, line in enumerate(map(str.strip, lines(text)), 1):
        under_way = bool(rows) and rows[-1][1] == dialogue
        stamp = _STAMP.match(line) if stamped else None
        speaker = (stamp and _STAMPED_NAME.match(line, stamp.end())) if stamped else _NAME.match(line)
        if not line.strip("-=*_"):
            dialogue += under_way and not stamped  # with times, an empty line is part of a message
        elif speaker:
            time = stamp and (stamp[1] or stamp[2])
            rows.append((number, dialogue, time, speaker[1].strip(), [line[speaker.end() :]]))
        elif stamp:
            notices += 1
        elif under_way:
            rows[-1][4].append(line)
            continued += 1
        else:
            rows.append((number, dialogue, None, None, [line]))
        check_file_turns(len(rows), name)

    how = ["Read as a transcript, with times." if stamped else "Read as a transcript; an empty line ends a dialogue."]
    if continued:
        how.append(f"{continued:,} line(s) with no name continue the turn above.")
    if notices:
        how.append(f"{notices:,} line(s) with a time but no name are notices, and are skipped.")
    columns: dict[str, list] = {"speaker": [row[3] for row in rows], "text": ["\n".join(row[4]) for row in rows]}
    if stamped:
        columns["sent"] = [row[2] for row in rows]  # not called "time": a transcript is in order as it stands
    return Table(name, columns, [row[0] for row in rows], "line", how, groups=[row[1] for row in rows])


def _plain_lines(name: str, text: str) -> Table:
    texts, numbers = [], []
    for number, line in enumerate(map(str.strip, lines(text)), 1):
        if line:
            texts.append(line)
            numbers.append(number)
            check_file_turns(len(texts), name)
    return Table(name, {"text": texts}, numbers, "line", ["Read as a text a line, since few lines begin with a name."])
