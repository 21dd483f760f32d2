"""A model's own tokenizer, cutting texts where the reference libraries cut them."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers

from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles

Inputs = Sequence[str] | Sequence[tuple[str, str]]


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]
    cut: bool = False
    kept: list[int] | None = None  # The positions whose states a head is shown; None is all.


def load_tokenizer(files: ModelFiles) -> Tokenizer:
    """The tokenizer, with no padding and no length limit."""
    if path := files.find("tokenizer.json"):
        tokenizer = Tokenizer.from_file(str(path))
    elif path := files.find("vocab.txt"):
        settings = files.json("tokenizer_config.json")
        built = BertWordPieceTokenizer(
            str(path),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
        )
        tokenizer = Tokenizer.from_str(built.to_str())
    else:
        raise UnsupportedModel(f"The model '{files.name}' has no tokenizer.json or vocab.txt.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class ModelTokenizer:
    """Turns texts, or pairs of texts, into at most ``max_tokens`` tokens each."""

    def __init__(self, files: ModelFiles, max_tokens: int, lower_case: bool = False) -> None:
        self.max_tokens = max_tokens
        self._tokenizer = load_tokenizer(files)
        self._tokenizer.enable_truncation(max_tokens)
        if lower_case:
            steps = [normalizers.Lowercase(), self._tokenizer.normalizer]
            self._tokenizer.normalizer = normalizers.Sequence([step for step in steps if step])

    def __call__(self, texts: Inputs) -> list[Tokens]:
        return [
            Tokens(
                found.ids, found.type_ids, len(found) == self.max_tokens and bool(found.overflowing)
            )
            for found in self._tokenizer.encode_batch_fast(list(texts))
        ]
