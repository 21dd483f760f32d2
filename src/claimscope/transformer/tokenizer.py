"""A model's own tokenizer, cutting texts where the reference libraries cut them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers

from claimscope.errors import ClaimscopeError
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles

Inputs = Sequence[str] | Sequence[tuple[str, str]]

# The tokenizers whose vocab.txt is BERT's. Others have a file of that name too.
_WORD_PIECES = {"bert", "distilbert", "electra", "convbert", "mobilebert", "squeezebert"}
_BERT_MARKS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
# These split words by rules that are in no tokenizer.json, even where the model has one.
_IN_PYTHON_ONLY = {"bertweet", "phobert", "bartpho", "bertjapanese", "flaubert", "xlm", "roformer"}


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]
    cut: bool = False
    kept: list[int] | None = None  # The positions whose states a head is shown; None is all.


def load_tokenizer(files: ModelFiles) -> Tokenizer:
    """The tokenizer, with no padding and no length limit."""
    settings, config = files.json("tokenizer_config.json"), files.json("config.json")
    named = settings.get("tokenizer_class") or config.get("tokenizer_class")
    kind = str(named or config.get("model_type")).lower().removesuffix("fast")
    kind = kind.removesuffix("tokenizer")
    refusal = UnsupportedModel(
        f"The model '{files.name}' has a tokenizer ({named or kind}) that the built-in runtime "
        "does not run."
    )
    if kind in _IN_PYTHON_ONLY or settings.get("auto_map"):
        raise refusal
    if path := files.find("tokenizer.json"):
        read = partial(Tokenizer.from_file, str(path))
    elif not (path := files.find("vocab.txt")):
        raise UnsupportedModel(f"The model '{files.name}' has no tokenizer.json or vocab.txt.")
    elif kind in _WORD_PIECES and not _has_own_tokens(files, settings):
        read = partial(_word_pieces, path, settings)
    else:
        raise refusal
    try:
        tokenizer = read()
    except Exception as error:  # The library raises nothing narrower.
        raise ClaimscopeError(f"{path} is damaged: {error}.") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _has_own_tokens(files: ModelFiles, settings: dict[str, Any]) -> bool:
    """Whether it keeps any text whole but BERT's five marks, or names those otherwise."""
    marks = [value for key, value in settings.items() if key.endswith("_token") and value]
    marks += settings.get("added_tokens_decoder", {}).values()
    marks += [*(settings.get("additional_special_tokens") or ()), *files.json("added_tokens.json")]
    return any((m["content"] if isinstance(m, dict) else m) not in _BERT_MARKS for m in marks)


def _word_pieces(vocabulary: Path, settings: dict[str, Any]) -> Tokenizer:
    built = BertWordPieceTokenizer(
        str(vocabulary),
        lowercase=settings.get("do_lower_case", True),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )
    return Tokenizer.from_str(built.to_str())


class ModelTokenizer:
    """Turns texts, or pairs of texts, into at most ``max_tokens`` tokens each."""

    def __init__(self, files: ModelFiles, max_tokens: int, lower_case: bool = False) -> None:
        self.max_tokens, self.lower_case = max_tokens, lower_case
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
