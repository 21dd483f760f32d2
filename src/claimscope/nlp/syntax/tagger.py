"""A tagger trained on the user's own treebank, with any word vectors."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing
from claimscope.nlp.syntax.chain import Integers, decode, iob2_penalties
from claimscope.nlp.syntax.chain_classifier import ChainClassifier, fit_classifier
from claimscope.nlp.syntax.model import share_out, word_batches
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.tagger_inputs import TaggerVectors, tagger_words
from claimscope.nlp.terms.model_files import model_bytes, opened_model
from claimscope.transformer.tensors import Floats

MOST_TAGS = 1_500  # The chain's cost grows with their square.
_CONFIDENCE = {"tags": "tag_confidence", "entity_tags": "entity_confidence"}
_BATCH_WORDS = 20_000
_UNTAGGED = "_"


class _Layer(NamedTuple):
    tags: list[str]
    cues: Counter[str]  # Each cue's number from 1, and so 0 for an unseen one.
    classifier: ChainClassifier


@dataclass(repr=False)
class Tagger:
    """Gives parts of speech, and names too if its treebank had them.

    ``scores`` holds its accuracy on the sentences that were held out to test it.
    """

    layers: dict[str, _Layer]  # By the field of `Sentence` that each fills.
    vectors: TaggerVectors
    source: Any  # What the vectors were loaded from.
    scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], source: Any, epochs: int, seed: int) -> Tagger:
        tagger = cls({}, TaggerVectors(source), source)
        vectors = tagger.vectors(sentences)
        tagger.layers["tags"] = _fit_layer(sentences, "tags", vectors, epochs, seed)
        if any(sentence.entities for sentence in sentences):
            layer = _fit_layer(sentences, "entity_tags", vectors, epochs, seed)
            tagger.layers["entity_tags"] = layer
        return tagger

    def tag(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        """Fill in the sentences, and return them."""
        sentences = list(sentences)
        for batch in word_batches(sentences, _BATCH_WORDS):
            vectors = self.vectors(batch)
            for name, (tags, cues, classifier) in self.layers.items():
                words = tagger_words(batch, vectors, cues.__getitem__, name != "tags")
                found = decode(classifier.scores(words), words.starts, classifier.transitions)
                chosen = [tags[number] for number in found.tags]
                columns: dict[str, list[Any]] = {name: chosen}
                columns[_CONFIDENCE[name]] = found.confidence.tolist()
                share_out(columns, batch, words.starts)
        return sentences

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file names the word vectors, by their path from its own folder, and holds no copy."""
        path, source = Path(path), self.source
        named = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        is_path = named is not None and Path(named).expanduser().exists()
        if named and is_path:
            named = os.path.relpath(Path(named).expanduser(), path.parent)
        arrays: dict[str, Any] = {}
        for name, layer in self.layers.items():
            arrays |= {f"{name}.{part}": a for part, a in layer.classifier._asdict().items()}
            arrays[f"{name}.cues"] = np.frombuffer("\n".join(layer.cues).encode(), np.uint8)
        details = {
            "tags": [(name, layer.tags) for name, layer in self.layers.items()],
            "vectors": None if source is None else {"name": named, "is_path": is_path},
            "revision": self.vectors.revision,
            "scores": self.scores,
        }
        with replacing(path) as temporary:
            temporary.write_bytes(model_bytes(arrays, details))

    def __repr__(self) -> str:
        return f"Tagger of {len(self.layers['tags'].tags)} tags, scores {self.scores}"


def load_tagger(path: str | os.PathLike[str], vectors: Any = None) -> Tagger:
    """Open what ``train_tagger`` saved. ``vectors`` is needed only if they have moved."""
    path = Path(path).expanduser()
    with opened_model(path, "tagger") as (arrays, details):
        layers = {}
        for name, tags in details["tags"]:
            cues = arrays[f"{name}.cues"].tobytes().decode().split("\n")
            parts = (arrays[f"{name}.{part}"] for part in ChainClassifier._fields)
            numbers = Counter({cue: number for number, cue in enumerate(cues, 1)})
            layers[name] = _Layer(tags, numbers, ChainClassifier(*parts))
        saved, revision, scores = details["vectors"], details["revision"], details["scores"]
        if vectors is None and saved is not None:
            vectors = path.parent / saved["name"] if saved["is_path"] else saved["name"]
            if vectors is None or (saved["is_path"] and not vectors.exists()):
                where = f" ({saved['name']})" if saved["name"] else ""
                raise ClaimscopeError(
                    f"{path} needs its word vectors{where}. Give {option('vectors')}."
                )
    found = TaggerVectors(vectors)
    if found.revision != revision:
        raise ClaimscopeError(
            f"{path} was trained on other word vectors. Give those with {option('vectors')}, "
            "or train again."
        )
    return Tagger(layers, found, vectors, scores)


def _fit_layer(
    sentences: Sequence[Sentence],
    name: str,
    vectors: tuple[Floats, Integers],
    epochs: int,
    seed: int,
) -> _Layer:
    true = [tag for sentence in sentences for tag in getattr(sentence, name)]
    tags = sorted(set(true) - {_UNTAGGED})
    if len(tags) > MOST_TAGS:
        raise ClaimscopeError(f"The treebank has {len(tags):,} tags; the limit is {MOST_TAGS:,}.")
    is_names = name == "entity_tags"
    cues: Counter[str] = Counter()
    words = tagger_words(
        sentences, vectors, lambda cue: cues.setdefault(cue, len(cues) + 1), is_names
    )
    numbers = {tag: number for number, tag in enumerate(tags)}
    known = np.array([numbers.get(tag, -1) for tag in true])
    penalties = iob2_penalties(tags) * is_names
    return _Layer(tags, cues, fit_classifier(words, known, penalties, len(cues) + 1, epochs, seed))
