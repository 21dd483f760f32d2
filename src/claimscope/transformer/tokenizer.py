"""A model's own tokenizer, cutting texts where the reference libraries cut them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers

from claimscope.errors import ClaimscopeError
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles

Inputs = Sequence[str] | Sequence[tuple[str, str]]

# The tokenizers whose vocab.txt is BERT's. Others have a file of that name too.
_WORD_PIECES = {"bert", "distilbert", "electra", "convbert", "mobilebert", "squeezebert"}
_BERT_MARKS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
# transformers lets the tokenizer_config.json of those, and MPNet's, overrule its tokenizer.json.
_NORMALISING = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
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
    path = files.find("tokenizer.json") or files.find("vocab.txt")
    if path is None:
        raise UnsupportedModel(f"The model '{files.name}' has no tokenizer.json or vocab.txt.")
    words_only = path.suffix == ".txt"
    if words_only and (kind not in _WORD_PIECES or _has_own_tokens(files, settings)):
        raise refusal
    try:
        if words_only:
            tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(path)).to_str())
        else:
            tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise ClaimscopeError(f"{path} is damaged: {error}.") from error
    normalizer = tokenizer.normalizer
    if kind in {*_WORD_PIECES, "mpnet"} and isinstance(normalizer, normalizers.BertNormalizer):
        for setting, attribute in _NORMALISING.items():
            if settings.get(setting) is not None:
                setattr(normalizer, attribute, settings[setting])
    tokenizer.encode_special_tokens = bool(settings.get("split_special_tokens"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _has_own_tokens(files: ModelFiles, settings: dict[str, Any]) -> bool:
    """Whether it keeps any text whole but BERT's five marks, or names those otherwise."""
    marks = [value for key, value in settings.items() if key.endswith("_token") and value]
    marks += settings.get("added_tokens_decoder", {}).values()
    marks += [*(settings.get("additional_special_tokens") or ()), *files.json("added_tokens.json")]
    return any((m["content"] if isinstance(m, dict) else m) not in _BERT_MARKS for m in marks)


class ModelTokenizer:
    """Turns texts, or pairs of texts, into at most ``max_tokens`` tokens each."""

    def __init__(self, files: ModelFiles, max_tokens: int, lower_case: bool = False) -> None:
        self.max_tokens, self.lower_case = max_tokens, lower_case
        self._tokenizer = load_tokenizer(files)
        side = files.json("tokenizer_config.json").get("truncation_side") or "right"
        self._tokenizer.enable_truncation(max_tokens, direction=side)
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
