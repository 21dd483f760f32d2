"""How far an English sentence is from stating a claim on its own, going by its words."""

import re

UNFINISHED = "a|an|the|of|to|on|in|at|for|from|with|by|about|against|and|or|our|is|are|than|as"
_AUXILIARIES = "is|are|was|were|has|have|had|will|would|can|could|may|might|does|do|did"
_VERBS = """
affect allow ban benefit boost bring build cancel cause contribute cost create cut damage depend
deserve destroy die drive end endanger face fail fall fuel give grow harm help hurt improve increase
keep kill lead lower make mean need offer poison pollute prevent produce promote protect provide put
raise reduce remain require rise save show stop suffer support take teach threaten violate work
"""
_HAS_VERB = re.compile(
    rf"(?i)\b(?:{_AUXILIARIES}|must|should|cannot|(?<!to )(?:{'|'.join(_VERBS.split())})(?:e?s)?)\b"
    r"|n['’]t\b|['’](?:re|ve|ll)\b|\bit['’]s\b|[^\x00-\u024f\u2000-\u206f]"
)
# What keeps a sentence from standing alone, and how much each fault counts.
_FAULTS = [
    (re.compile(pattern), cost)
    for pattern, cost in (
        (r"[@#]\w|\w\.(?:com|org|gov|ly)\b", 1.0),
        (r"\?|…|\.\.\.", 0.7),
        (rf"\b(?:{UNFINISHED}|says?|argues|writes|warns|finds|explains|told)\W*$", 0.7),
        (rf"^(?:{_AUXILIARIES})\b(?! not)", 0.7),
        (r"^(?:this|that|these|those|they|their|he|she|his|her|its|here|such|both|which)\b", 0.6),
        (r"^it\b(?!(?:['’]s| is) (?:\w+ )?time)", 0.5),
        (r"^(?:\w+ ){0,2}(?:reasons|ways|things|tips|steps)\b|^(?:more|less) \w+ than\b", 0.5),
        (r"^(?:because|now|then|instead|just|another|how|why|what|when|where|who|from)\b", 0.4),
        (r"\b(?:i|my|me)\b", 0.4),
        (r"\b(?:this|these|those|here|he|she|him|his|her)\b", 0.35),
        (r"^(?:tell|urge|ask|help|sign|join|read|learn|see|watch|find|take|let['’]?s)\b", 0.35),
        (
            r"\bthe (?:bill|plan|rule|report|study|project|decision|deal|proposal|move|latest)\b",
            0.3,
        ),
        (r"\b(?:today|tonight|tomorrow|yesterday|(?:last|next) (?:week|night))\b", 0.3),
        (r"\b(?:you|your)\b", 0.25),
        (r"\b(?:too|also|either|as well|instead|again|indeed|the same|that)\W*$", 0.25),
        (r"\bwe(?:['’](?:re|ve|ll)| are| have| will| just) \w+(?:ing|ed)\b", 0.2),
        (r"[:;()\[\]“”‘\"/=+]|\s[-–—]+\s|—", 0.15),
        (r"\b(?:it|they|them|further|other)\b|^(?:our|some|much)\b", 0.1),
        (r"[,&]|\band\b", 0.05),
    )
]
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")
_SHOUTED = re.compile(r"\b[A-Z]{6,}\b|^[^a-z]*[A-Z][^a-z]*$|(?:\b[A-Z][a-z]+\W+){5}")
_SHORTEST, _IDEAL = 4, 9


def faults(sentence: str) -> float:
    """0 for a short sentence that stands alone, and about 1 for one that is no use."""
    lower = sentence.lower()
    # Scripts written without spaces have about two characters to a word.
    words = len(lower.split()) + len(_UNSPACED.findall(lower)) // 2
    total = 0.2 * max(_SHORTEST - words, 0) + 0.025 * max(words - _IDEAL, 0)
    if not _HAS_VERB.search(sentence):
        total += 0.4 if re.match(r"(?:\w+ly )?\w+ing\b", lower) else 0.2
    total += 0.1 * bool(_SHOUTED.search(sentence))
    return total + sum(cost for fault, cost in _FAULTS if fault.search(lower))
