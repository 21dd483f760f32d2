"""What a study adds to its matches: the options of ``enrich``, which ``trace`` takes too."""

from dataclasses import dataclass
from typing import Annotated

from claimscope.nlp.framing.options import Lists, Mentions
from claimscope.options import File


@dataclass(frozen=True)
class EnrichSettings:
    speakers: Annotated[bool, "Find who says each passage that agrees or disagrees."] = True
    sentiment: Annotated[bool, "Score the sentiment of each match."] = False
    mentions: Annotated[
        Mentions | None,
        "Score metaphors in the matches for these words, such as 'migrant*,refugee*'; or 'none'.",
        str | None,
    ] = None
    metaphor_categories: Annotated[
        Lists | None, "A table of your own categories and words for metaphors.", str | None
    ] = None
    metaphor_model: Annotated[
        File | None, "The masked language model for metaphors: a hub name or folder.", str | None
    ] = None
