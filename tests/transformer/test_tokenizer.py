import json

import numpy as np
import pytest

from claimscope import ClaimscopeError
from claimscope.encoders.loading import load_encoder
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.tokenizer import load_tokenizer
from tests.transformer.reference import write_bert
from tests.transformer.test_parity import TEXTS, reference_vectors


def model_with(folder, settings, config=None):
    write_bert(folder)
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    stored = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(stored | (config or {})))
    return ModelFiles(folder)


@pytest.mark.parametrize(
    ("settings", "config"),
    [
        ({"tokenizer_class": "BertJapaneseTokenizer"}, {}),
        ({"tokenizer_class": "MPNetTokenizer"}, {}),
        ({"tokenizer_class": "SomeNewTokenizer"}, {}),
        ({}, {"tokenizer_class": "PhobertTokenizer"}),
        ({}, {"model_type": "roberta"}),
        ({"unk_token": "<unk>"}, {}),
        ({"added_tokens_decoder": {"61": {"content": "@user"}}}, {}),
    ],
)
def test_another_tokenizers_vocabulary_is_not_taken_for_berts(tmp_path, settings, config):
    with pytest.raises(UnsupportedModel, match="has a tokenizer"):
        load_tokenizer(model_with(tmp_path, settings, config))


def test_a_tokenizer_file_that_the_models_class_ignores_is_not_used(tmp_path):
    load_tokenizer(model_with(tmp_path, {})).save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(UnsupportedModel, match="BertweetTokenizer"):
        load_tokenizer(model_with(tmp_path, {"tokenizer_class": "BertweetTokenizer"}))


@pytest.mark.parametrize(("apart", "tokens"), [(True, 4), (False, 3)])
def test_berts_own_settings_are_followed(tmp_path, apart, tokens):
    settings = {"tokenizer_class": "BertTokenizerFast", "mask_token": {"content": "[MASK]"}}
    files = model_with(tmp_path, settings | {"tokenize_chinese_chars": apart})
    assert len(load_tokenizer(files).encode("東京").ids) == tokens


def test_a_cut_off_tokenizer_is_named(tmp_path):
    files = model_with(tmp_path, {})
    (tmp_path / "tokenizer.json").write_text('{"version": "1')
    with pytest.raises(ClaimscopeError, match=r"tokenizer\.json is damaged"):
        load_tokenizer(files)


@pytest.mark.torch
def test_another_tokenizer_runs_through_pytorch(tmp_path):
    sizes = {"hidden_size": 64, "intermediate_size": 128, "vocab_size": 61}
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "subword_tokenizer_type": "character"}
    model_with(tmp_path, settings, sizes)
    found = load_encoder(tmp_path).encode(TEXTS)
    np.testing.assert_allclose(found, reference_vectors(tmp_path), atol=1e-5)
