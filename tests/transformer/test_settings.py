"""Each setting in a model's files is followed, or the model goes to sentence-transformers."""

import json

import numpy as np
import pytest

from claimscope.encoders.loading import load_encoder
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles
from tests.transformer.reference import write_bert
from tests.transformer.test_hub import SETTINGS, write_settings
from tests.transformer.test_parity import TEXTS, write_tiny

TEXT, TOKENIZER = "sentence_bert_config.json", "tokenizer_config.json"
FIRST, POOLING = SETTINGS["modules.json"]
NORMALIZE = {"name": "n", "type": "sentence_transformers.models.Normalize", "path": "n"}
FOLLOWED = {
    "a default prompt but none for queries": {},
    "an early name": {TEXT: None, "sentence_roberta_config.json": {"max_seq_length": 9}},
    "case": {TOKENIZER: {"do_lower_case": False}},
    "case, then none": {TOKENIZER: {"do_lower_case": False}, TEXT: {"do_lower_case": True}},
    "accents": {TOKENIZER: {"strip_accents": False}},
    "the end is kept": {TOKENIZER: {"truncation_side": "left"}},
    "marks as text": {TOKENIZER: {"split_special_tokens": True}},
    "short vectors": {"config_sentence_transformers.json": {"truncate_dim": 8}},
}
PASSED_ON = {
    "query length": {TEXT: {"query_length": 5}},
    "tokenizer's arguments": {TEXT: {"tokenizer_args": {"model_max_length": 5}}},
    "fewer layers": {TEXT: {"config_args": {"num_hidden_layers": 1}}},
    "no prompt in the mean": {"1_Pooling/config.json": {"include_prompt": False}},
    "unit tokens": {
        "modules.json": [FIRST, NORMALIZE, POOLING],
        "n/config.json": {"module_input_name": "token_embeddings"},
    },
}
QUANTIZED = {"config.json": {"quantization_config": {"load_in_8bit": True}}}


def change(folder, changes):
    write_settings(folder)
    for name, content in changes.items():
        if content is None:
            (folder / name).unlink()
        elif isinstance(content, dict) and (folder / name).exists():
            write_settings(folder, {name: json.loads((folder / name).read_bytes()) | content})
        else:
            write_settings(folder, {name: content})


@pytest.mark.parametrize("changes", [*PASSED_ON.values(), QUANTIZED])
def test_a_setting_that_the_runtime_lacks_is_not_ignored(tmp_path, changes):
    write_bert(tmp_path)
    change(tmp_path, changes)
    with pytest.raises(UnsupportedModel):
        SentenceEncoder(ModelFiles(tmp_path))


@pytest.mark.torch
@pytest.mark.parametrize("case", FOLLOWED | PASSED_ON)
def test_vectors_are_those_of_sentence_transformers(tmp_path, monkeypatch, case):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    write_tiny(tmp_path, "bert")
    change(tmp_path, (FOLLOWED | PASSED_ON)[case])
    ours, theirs = load_encoder(tmp_path), SentenceTransformer(str(tmp_path), device="cpu")
    assert isinstance(ours, SentenceEncoder) == (case in FOLLOWED)
    texts = [*TEXTS, "a [SEP]"]
    for method in ("encode", "encode_query"):
        expected = getattr(theirs, method)(texts, normalize_embeddings=True)
        np.testing.assert_allclose(getattr(ours, method)(texts), expected, atol=3e-5)
    assert ours.encode_noting_cuts(["x", TEXTS[-1]])[1].tolist() == [False, True]
