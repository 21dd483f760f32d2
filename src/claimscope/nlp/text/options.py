"""How texts become terms."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Annotated

from claimscope.errors import ClaimscopeError, option

KINDS = (
    "word",
    "number",
    "hashtag",
    "mention",
    "link",
    "email",
    "emoji",
    "emoticon",
    "punctuation",
)
LONGEST_NGRAM = 10

Punctuation = Annotated[bool, "Keep punctuation and symbols."]
Drop = Annotated[
    str | Collection[str] | None,
    f"Kinds of token to leave out, with commas: {', '.join(KINDS)}; or none.",
    str | None,
]
MinLength = Annotated[int, "Leave out words with fewer letters."]
StopWords = Annotated[
    str | PathLike[str] | Collection[str] | None,
    "Words to leave out: english (which keeps not, no, against, must), none, or a file of words.",
    str | None,
]


@dataclass(frozen=True)
class TermOptions:
    lowercase: Annotated[bool, "Put terms in lower case."] = True
    punctuation: Punctuation = False
    drop: Drop = None
    split_contractions: Annotated[bool, "Cut don't into do and n't, and Ann's into Ann and 's."] = (
        False
    )
    stop_words: StopWords = None
    min_length: MinLength = 1
    stem: Annotated[str | None, "Stem with porter, or Snowball: english, french, german..."] = None
    stem_exceptions: Annotated[
        str | PathLike[str] | Mapping[str, str] | None,
        "Stems to look up first: irregular (went, mice...), or a table with columns word and "
        "stem. Give both with a comma.",
        str | None,
    ] = None
    ngrams: Annotated[
        int | str | tuple[int, int], "2 gives words and pairs, and 2-2 gives pairs alone.", str
    ] = 1
    tokenizer: Annotated[
        Callable[[str], Iterable[str]] | str | None,
        "Your own function from a text to its tokens, or its name as module:function.",
        str | None,
    ] = None

    def ngram_sizes(self) -> range:
        given = self.ngrams
        written = "-".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
        if found := re.fullmatch(r"\s*(?:(\d+)\s*[-,:]\s*)?(\d+)\s*", written):
            shortest, longest = int(found[1] or 1), int(found[2])
            if 1 <= shortest <= longest <= LONGEST_NGRAM:
                return range(shortest, longest + 1)
        raise ClaimscopeError(
            f"{option('ngrams')} must be a size from 1 to {LONGEST_NGRAM}, or a range such as 2-3, "
            f"not '{written}'."
        )

    def dropped_kinds(self) -> list[str]:
        names = self.drop.split(",") if isinstance(self.drop, str) else self.drop or ()
        names = [name for name in names if name.strip().lower() not in ("", "none")]
        kinds = [name.strip().lower().removesuffix("s") for name in names]
        for name, kind in zip(names, kinds, strict=True):
            if kind not in KINDS:
                raise ClaimscopeError(f"'{name}' is no kind of token. Drop: {', '.join(KINDS)}.")
        return sorted({*kinds} if self.punctuation else {*kinds, "punctuation"})


@dataclass(frozen=True)
class TokenOptions(TermOptions):
    """A list of tokens leaves nothing out unless asked."""

    punctuation: Punctuation = True
