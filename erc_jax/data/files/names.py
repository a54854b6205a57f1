"""The usual names of columns, splits and emotions, and the one way in which names are compared."""

import functools
import re
import unicodedata


def _tiers(*tiers: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(tier.split()) for tier in tiers)


# For each role, names in order of trust. A column of an earlier tier wins; two of one tier are ambiguous.
USUAL = {
    "text": _tiers(
        "text texts utterance utterances message msg content sentence sentences body tweet tweets transcript utt "
        "messagetext messagebody messagecontent utterancetext tweettext commenttext संदेश पाठ वाक्य متن پیغام جملہ",
        "comment comments messages review post value line dialogue dialog",
    ),
    "speaker": _tiers(
        "speaker speakers speakername वक्ता مقرر",
        "author sender from authorname sendername character person participant",
        "role roles authorrole speakerrole speakerid senderid authorid",
        "user username userid name who",
    ),
    "dialogue": _tiers(
        "dialogueid dialogid conversationid convid convoid chatid diaid dialogueno dialogno conversationno",
        "sessionid threadid ticketid callid sceneid",
        "dialogue dialog conversation conv chat session thread ticket scene",
        "id",
    ),
    "turn": _tiers(
        "turn turnid turnno turnnum turnnumber turnindex turnidx utteranceid utteranceno utterancenum utterancenumber "
        "utteranceindex utteranceidx uttid uttno messageno messagenumber messageindex",
        "order position seq sequence line lineno linenumber",
    ),
    "time": _tiers("timestamp datetime createdat sentat ts", "time starttime", "date"),
    "labels": _tiers(
        "emotion emotions emotionlabel emotionlabels भावना جذبہ جذبات",
        "label labels gold goldlabel",
        "sentiment mood feeling",
    ),
    "intensity": _tiers("intensity intensities emointensity emotionintensity"),
    "split": _tiers("split partition subset datasplit"),
    "rater": _tiers("rater raterid annotator annotatorid coder coderid labeller labeler judge worker workerid"),
}
KNOWN = frozenset(name for tiers in USUAL.values() for tier in tiers for name in tier)

SPLITS = {
    name: split
    for split, names in {
        "train": "train training trn",
        "dev": "dev development val valid validation",
        "test": "test testing tst",
    }.items()
    for name in names.split()
}

# These tell a column of 0s and 1s that is a label from one that is some other flag.
[EMOTIONS] = _tiers(
    "admiration amusement anger angry annoyance annoyed anticipation anxiety anxious apprehensive approval boredom "
    "calm caring compassion confident confused confusion contempt curiosity desire disappointed disappointment "
    "disapproval disgust disgusted embarrassment excited excitement fear fearful frustrated frustration grateful "
    "gratitude grief guilt guilty happiness happy hope hopeful impressed joy joyful love mad nervousness neutral "
    "optimism other others peaceful pessimism powerful pride realization relief remorse sad sadness scared shame "
    "surprise surprised trust worry खुशी ख़ुशी दुख दुःख उदासी गुस्सा क्रोध डर भय आश्चर्य घृणा प्रेम प्यार "
    "غصہ نفرت خوف ڈر اداسی غم حیرت خوشی محبت"
)


@functools.lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Dialogue ID`, `dialogue_id` and `dialogueId (number)` are one name."""
    name = re.sub(r"\(.*\)\s*$", "", unicodedata.normalize("NFKC", name[:200]).casefold())
    return "".join(letter for letter in name if unicodedata.category(letter)[0] in "LMN")


def is_usual(name: str, role: str) -> bool:
    return any(plain(name) in tier for tier in USUAL[role])


def split_named(name: str) -> str | None:
    """The split that one word of a file's or sheet's name stands for, as in `emoHi-valid` or `dev_sent_emo`."""
    found = {SPLITS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLITS}
    return found.pop() if len(found) == 1 else None
