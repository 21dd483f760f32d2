"""The runtime against transformers and sentence-transformers."""

import numpy as np
import pytest

from claimscope.encoders.loading import load_encoder
from claimscope.encoders.torch_encoder import TorchEncoder
from claimscope.matching.stance_model import load_stance_model
from tests.transformer.reference import VOCABULARY

pytestmark = pytest.mark.torch

TEXTS = [
    "Allotment holders say the new fence has not kept the deer out.",
    "  Two spaces in front,\ta tab,\nand a line break ",
    "Ça coûte 12,50 € — trop cher! 東京 🚲",
    "",
    "x",
    "The ferry was late again, so the market opened without fish. " * 50,
]
FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "mpnet", "deberta-v2"]


def write_tiny(folder, family, classifier=False, dtype="float32"):
    import torch
    import transformers

    sizes = {"hidden_size": 64, "num_attention_heads": 4, "num_hidden_layers": 2}
    sizes |= {"intermediate_size": 128, "hidden_dim": 128, "pooler_hidden_size": 64}
    if family == "deberta-v2":
        sizes |= {"relative_attention": True, "share_att_key": True, "position_buckets": 32}
        sizes |= {"pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm"}
        sizes |= {"position_biased_input": False}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(VOCABULARY),
        max_position_embeddings=202,
        id2label={0: "NEUTRAL", 1: "ENTAILMENT", 2: "CONTRADICTION"},
        **sizes,
    )
    torch.manual_seed(0)
    kind = transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    model = kind.from_config(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size="200KB")
    numbered = {piece: number for number, piece in enumerate(VOCABULARY)}
    numbered |= {"[PAD]": 1, "[UNK]": 0}  # RoBERTa and MPNet take id 1 for padding.
    names = ["input_ids", "attention_mask", *["token_type_ids"] * (family == "bert")]
    tokenizer = transformers.BertTokenizer(numbered, model_max_length=200, model_input_names=names)
    tokenizer.save_pretrained(folder)
    return model.float(), tokenizer


def reference_vectors(name, texts=TEXTS):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(name), device="cpu").float()
    return model.encode(texts, normalize_embeddings=True)


@pytest.mark.parametrize(
    ("family", "dtype"), [*((family, "float32") for family in FAMILIES), ("bert", "bfloat16")]
)
def test_each_family_embeds_as_sentence_transformers_does(tmp_path, monkeypatch, family, dtype):
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    write_tiny(tmp_path, family, dtype=dtype)
    encoder = load_encoder(tmp_path)
    assert not isinstance(encoder, TorchEncoder)
    np.testing.assert_allclose(encoder.encode(TEXTS), reference_vectors(tmp_path), atol=3e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_classifies_as_transformers_does(tmp_path, monkeypatch, family):
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    model, tokenizer = write_tiny(tmp_path, family, classifier=True)
    claims = TEXTS[:1] * len(TEXTS)
    inputs = tokenizer(TEXTS, claims, padding=True, truncation=True, return_tensors="pt")
    ours = load_stance_model(tmp_path)
    np.testing.assert_allclose(
        ours.logits(claims, TEXTS), model(**inputs).logits.detach(), atol=2e-4
    )
    assert ours.calibration.weight.argmax(axis=1).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    "pooling", ["cls", "max", "weightedmean", "lasttoken", ("mean_sqrt_len_tokens", "cls")]
)
def test_pooling_dense_layers_prompt_and_limit_are_the_models_own(tmp_path, monkeypatch, pooling):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    write_tiny(tmp_path / "base", "bert")
    pool = modules.Pooling(64, pooling)
    stack = [modules.Transformer(str(tmp_path / "base"), max_seq_length=37), pool]
    stack += [modules.Dense(pool.get_embedding_dimension(), 24), modules.Normalize()]
    prompts = {"query": "ask ", "document": "tell "}
    model = SentenceTransformer(modules=stack, prompts=prompts, default_prompt_name="document")
    model.save(str(tmp_path / "model"), create_model_card=False)
    encoder = load_encoder(tmp_path / "model")
    assert not isinstance(encoder, TorchEncoder)
    np.testing.assert_allclose(encoder.encode(TEXTS), model.encode(TEXTS), atol=3e-5)
    np.testing.assert_allclose(encoder.encode_query(TEXTS), model.encode_query(TEXTS), atol=3e-5)


def test_another_architecture_runs_through_sentence_transformers(tmp_path):
    write_tiny(tmp_path, "electra")
    encoder = load_encoder(tmp_path)
    assert isinstance(encoder, TorchEncoder)
    np.testing.assert_allclose(encoder.encode(TEXTS), reference_vectors(tmp_path), atol=1e-5)


@pytest.mark.parametrize(
    "name", ["all-MiniLM-L6-v2", "all-mpnet-base-v2", "paraphrase-multilingual-MiniLM-L12-v2"]
)
def test_hub_models_keep_their_fidelity_at_the_chosen_precision(name):
    from importlib.resources import files

    import polars as pl

    posts = pl.read_csv(files("claimscope") / "example" / "posts.csv")["text"].drop_nulls()
    texts = [*TEXTS, *posts.head(60)]
    expected = reference_vectors(f"sentence-transformers/{name}", texts)
    cosines = (load_encoder(name).encode(texts) * expected).sum(axis=1)
    assert cosines.mean() >= 0.999
    assert cosines.min() >= 0.99
