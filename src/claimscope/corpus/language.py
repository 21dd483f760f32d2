"""Tell which language a text is in."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import polars as pl

_NOT_LANGUAGE = r"https?://\S+|www\.\S+|[@#]\w+|&\w+;|^RT\b"
# Frequent words that English shares with no big neighbour, so not "in", "is", "no" or "was".
_ENGLISH = (
    "the and that with this are from have our you your they their them will would should must "
    "not it its it's were been what which who how why when about more than there these those "
    "out can does don't isn't his she said but thank thanks today people"
)
_ENGLISH_TOO = "to of is in for we on at a an as be by was has all i my"
_OTHER = (
    "der die das den dem des ein eine ist sind und nicht für mit wir muss jetzt kein keine auf "
    "el la los las es un una que del por para con y en hay le les est sont et du une pas pour "
    "de il di che non per della sono het een niet van zijn geen os um uma não da och är inte "
    "og ikke er nie jest się bir ve yang dan tidak"
)


def detect_languages(texts: Iterable[str]) -> list[str | None]:
    """An ISO 639-1 code for each text, or None where it is too short or mixed to tell.

    Plain English is known by its function words. Only other texts go to langid's naive Bayes
    model (Lui and Baldwin 2012), which takes half a second to load.
    """
    texts = pl.Series("text", list(texts), pl.String).fill_null("").str.slice(0, 400)
    text = pl.col("text")
    lower = text.str.to_lowercase().str.replace_all("’", "'", literal=True)
    count = pl.col("count")

    def times(words: str) -> pl.Expr:
        among = pl.element().is_in(words.split())
        return pl.col("words").list.eval(among).list.sum()

    cues = (
        texts.to_frame()
        .lazy()
        .select(text.str.replace_all(_NOT_LANGUAGE, " "))
        .with_columns(words=lower.str.extract_all(r"[\p{L}\p{M}']+"))
        .select(
            text,
            count=pl.col("words").list.len(),
            english=times(_ENGLISH),
            shared=times(_ENGLISH_TOO),
            other=times(_OTHER),
            accents=text.str.count_matches(r"[\p{L}--\p{ASCII}]"),
        )
    )
    english, other, accents = pl.col("english"), pl.col("other"), pl.col("accents")
    plain = (english > 2 * other) & (8 * (english + pl.col("shared")) >= count) & (accents < count)
    # A few words with no sign of another language, such as a name, cannot be told.
    telling = (count >= 6) | (accents > 0) | ((other > 0) & (count > 1))
    cases = cues.select(text, plain=plain, telling=telling).collect()
    guess = cache(_guess)
    return [
        "en" if is_plain else guess(words) if can_tell else None
        for words, is_plain, can_tell in cases.iter_rows()
    ]


def _guess(text: str) -> str | None:
    ranking = _identifier().rank(text)
    code, probability = ranking[0]
    # Taking English for another language does the most harm, so that needs the best evidence.
    if code != "en" and probability < 100 * dict(ranking)["en"]:
        return None
    return str(code) if probability >= 0.3 else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
