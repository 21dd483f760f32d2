import json
import socket

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file
from scipy.stats import spearmanr
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.transformer.hub import ModelFiles
from tests.nlp.tuning.invented import pairs, triplets
from tests.transformer.reference import VOCABULARY

pytestmark = pytest.mark.torch
QUICK = {"learning_rate": 5e-3, "epochs": 4}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("private") / "tiny"
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "max_position_embeddings": 32}
    config = BertConfig(
        vocab_size=len(VOCABULARY), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer({word: n for n, word in enumerate(VOCABULARY)}).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Libraries swallow failed requests, so the attempts are counted."""
    attempts = []

    def refuse(*address):
        attempts.append(address)
        raise OSError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert attempts == []


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (pairs(400, 4.5, 1), "scored pairs"),
        (pairs(400, "entailment", "contradiction"), "labelled pairs"),
        (triplets(400).drop("negative"), "matching pairs"),
        (triplets(400), "triplets"),
    ],
)
def test_every_kind_of_example_raises_its_held_out_score(tiny, tmp_path, table, kind, capsys):
    record = claimscope.finetune(table, tmp_path / "model", encoder=tiny, **QUICK)
    assert record["examples"]["kind"] == kind
    headline = next(iter(record["scores"].values()))
    assert 0 < headline["gain_low"] < headline["after"] - headline["before"] < headline["gain_high"]
    assert capsys.readouterr().out == ""


def test_the_losses_are_the_documented_formulas():
    import torch

    from claimscope.nlp.tuning.training import loss_for

    vectors = np.random.default_rng(0).normal(size=(3, 9, 4))
    first, second, third = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)
    near, far = (first * second).sum(axis=1), (first * third).sum(axis=1)
    labels, all_pairs = np.arange(9) % 2, 20 * first @ second.T
    expected = {
        "scored pairs": (near - labels) ** 2,
        "triplets": np.maximum(far - near + 0.7, 0),
        "labelled pairs": np.where(labels, 1 - near, np.maximum(near - 1 + 0.7, 0)) ** 2 / 2,
        "matching pairs": np.log(np.exp(all_pairs).sum(axis=1)) - 20 * near,
    }
    for kind, values in expected.items():
        columns = list(torch.tensor(vectors[: 2 + (kind == "triplets")], dtype=torch.float32))
        loss = loss_for(kind, [None], 0.7)
        found = loss.compute_loss_from_embeddings(columns, torch.tensor(labels))
        assert float(found) == pytest.approx(values.mean(), rel=1e-4), kind


def test_the_command_saves_a_clean_model_that_the_fast_runtime_runs(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer

    model, dev = tmp_path / "model", pairs(60, 5, 0, seed=1)
    pairs(300, 5, 0).write_csv(tmp_path / "train.csv")
    dev.write_csv(tmp_path / "dev.csv")
    model.mkdir()
    words = f"finetune {tmp_path}/train.csv -o {model} --dev {tmp_path}/dev.csv --encoder {tiny}"
    done = CliRunner().invoke(app, f"-q {words} --dense 24 --learning-rate 5e-3".split())
    assert "Held-out spearman" in done.output, done.exception

    assert isinstance(load_encoder(str(model)), SentenceEncoder)
    texts = [*dev["text1"], *dev["text2"], "a b c " * 11]
    vectors = claimscope.embed(texts, encoder=str(model))
    assert vectors.shape == (121, 24)
    assert (vectors * SentenceTransformer(str(model)).encode(texts)).sum(axis=1).min() > 0.99
    rho = spearmanr((vectors[:60] * vectors[60:120]).sum(axis=1), dev["label"]).statistic
    scores = json.loads((model / "finetune.json").read_text())["scores"]
    assert scores["spearman"]["after"] == pytest.approx(rho, abs=0.02)

    for file in filter(lambda path: path.is_file(), model.rglob("*")):
        assert file.suffix in (".json", ".md", ".safetensors", ".txt")
        assert file.stat().st_mode == (tmp_path / "dev.csv").stat().st_mode
        for secret in (tmp_path.name, tiny.parent.name, dev["text1"][0]):
            assert secret.encode() not in file.read_bytes(), file.name
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dev.csv", "model", "train.csv"]


def test_the_order_of_the_rows_does_not_change_the_model(tiny, tmp_path):
    table = triplets(60)
    for name, rows in {"a": table, "b": table.reverse()}.items():
        claimscope.finetune(rows, tmp_path / name, encoder=tiny, dense=8, epochs=1.5)
    assert ModelFiles(tmp_path / "a").identity == ModelFiles(tmp_path / "b").identity


def test_masked_words_train_the_encoder_that_is_saved(tiny, tmp_path):
    random = np.random.default_rng(0)
    runs = random.integers([0, 4], [14, 13], (600, 2))
    corpus = [" ".join(VOCABULARY[5 + start : 5 + start + length]) for start, length in runs]
    options = {"encoder": tiny, "learning_rate": 5e-3, "epochs": 0.1}
    record = claimscope.finetune(
        triplets(40), tmp_path / "both", masked_words=corpus, masked_epochs=8, **options
    )
    claimscope.finetune(triplets(40), tmp_path / "plain", **options)
    masked = record["masked_words"]
    assert masked["new_head"]
    assert masked["loss_after"] < masked["loss_before"] - 0.1
    name = "encoder.layer.0.output.dense.weight"
    base, plain, both = (
        load_file(folder / "model.safetensors")[name]
        for folder in (tiny, tmp_path / "plain", tmp_path / "both")
    )
    assert np.abs(both - base).mean() > 2 * np.abs(plain - base).mean()


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "mpnet"])
def test_the_masked_word_loss_is_that_of_transformers(tiny, tmp_path, family):
    import torch
    from transformers import (
        AutoConfig,
        AutoModelForMaskedLM,
        AutoTokenizer,
        DataCollatorForLanguageModeling,
    )

    from claimscope.nlp.tuning.masked_words import MaskedWordLoss
    from claimscope.nlp.tuning.model import open_model

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=len(VOCABULARY), **sizes)
    reference = AutoModelForMaskedLM.from_config(config).eval()
    tokenizer = AutoTokenizer.from_pretrained(tiny)
    reference.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loss = MaskedWordLoss(open_model(ModelFiles(tmp_path)), ModelFiles(tmp_path)).eval()
    batch = tokenizer(triplets(20)["anchor"].to_list(), padding=True, return_tensors="pt")
    torch.manual_seed(1)
    found = loss([batch]).item()
    torch.manual_seed(1)
    ids, labels = DataCollatorForLanguageModeling(tokenizer).torch_mask_tokens(batch["input_ids"])
    assert not loss.has_new_head
    assert found == pytest.approx(
        reference(ids, batch["attention_mask"], labels=labels).loss.item()
    )


def test_a_run_that_fails_leaves_nothing(tiny, tmp_path):
    one_claim = pl.DataFrame({"claim": "a", "text": triplets(30)["anchor"]})
    with pytest.raises(ClaimscopeError, match="no two can share"):
        claimscope.finetune(one_claim, tmp_path / "model", encoder=tiny)
    assert list(tmp_path.iterdir()) == []
