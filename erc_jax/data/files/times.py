"""Times as people write them. They serve only to order turns, so each becomes a count of seconds."""

import contextlib
import functools
import re
from datetime import datetime

_CLOCK = re.compile(
    r"(?<![\d:+])(\d{1,3}):(\d\d)(?::(\d\d))?(?:[.,](\d+))?\s*(?:([ap])\.?m\.?)?\s*"
    r"(?:(?:z|utc|gmt|ist|pkt)\b|(?:utc|gmt)?([+-])(\d\d):?(\d\d)?)?"
)
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(?<=\d)(?:st|nd|rd|th|t)\b")
# Excel gives a time of day a date in 1899, and a date the time of midnight, which is wrong if a real time follows.
_PADDING = re.compile(r"1899-12-3\d | 00:00:00(?= .*:)")
_UNAMBIGUOUS = "%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d"
_NUMERIC = {True: ("%d %m %Y", "%d %m %y"), False: ("%m %d %Y", "%m %d %y")}
DAY = 86_400


def seconds(text: str, *, day_first: bool) -> float | None:
    """A date, a time of day, both, or a plain number. None if the text is none of these."""
    text = _PADDING.sub("", text.lower())
    if re.fullmatch(r"\d+(\.\d+)?(e\+?\d+)?", text):
        return float(text)
    clock = _CLOCK.search(text)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text, day_first)
    if day is None or clock is None:
        return day * DAY if day else None
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    zone = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if sign else 0
    return day * DAY + 60 * (60 * hours + int(minute) - zone) + float(f"{second or 0}.{fraction or 0}")


@functools.lru_cache(maxsize=8192)
def _day(text: str, day_first: bool) -> int | None:
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=[a-z]{3})[a-z]+", "", _FILLER.sub(" ", text)))
    if not words:
        return 0
    for layout in (*_UNAMBIGUOUS, *_NUMERIC[day_first]):
        with contextlib.suppress(ValueError):
            return datetime.strptime(" ".join(words), layout).toordinal()
    return None
