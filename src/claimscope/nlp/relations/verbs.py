"""Words that introduce what someone says or thinks."""

from functools import lru_cache

import Stemmer

from claimscope.nlp.text.stems import irregular_forms

_IRREGULAR = irregular_forms("english") | {"found": "find", "swore": "swear", "told": "tell"}


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return _IRREGULAR.get(word) or str(Stemmer.Stemmer("english", 0).stemWord(word))


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


DENYING = _stems("""
    deny denial reject dispute refute dismiss disagree contest rebut debunk disprove retract
    contradict false untrue wrong myth lie hoax pretend misconception nonsense impossible
""")
# Speech, whatever follows: "campaigners warned of floods".
SPEAKING = _stems("""
    say tell warn argue insist accuse urge deny criticise criticize condemn complain allege
    praise dismiss recommend predict vow pledge reply tweet testify admit concede denounce
""")
# Speech or thought where a clause or a quotation follows: "the study found that".
REPORTING = SPEAKING | _stems("""
    add claim write report state announce explain note suggest find show reveal conclude confirm
    estimate believe think fear feel know agree acknowledge maintain contend assert declare stress
    emphasise emphasize point recall observe remark comment respond continue promise calculate
    call forecast project indicate caution counter disclose discover demonstrate hear learn realise
    realize recognise recognize accept reckon expect worry rule read joke shout swear warning
    statement belief finding evidence fact view argument allegation conclusion idea notion
    reject dispute refute disagree doubt suspect hope ask demand propose
""")
# These report a clause without vouching for it.
UNCOMMITTED = _stems("""
    doubt suspect hope ask demand propose urge recommend wonder wish want request require
    question imagine suppose rumour rumor possibility risk chance
""")
