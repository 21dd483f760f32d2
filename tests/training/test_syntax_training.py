import numpy as np
import pytest

import claimscope
from claimscope.nlp.syntax.model import SyntaxModel
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.word_states import WordTokenizer


@pytest.mark.torch
def test_what_training_learns_is_what_the_package_computes(tmp_path, monkeypatch):
    from training.syntax import batches, fitting, network, saving

    texts = ["Ann Lee left the old town.", "The council must not close it on Monday."]
    taught = claimscope.annotate(texts, phrases=True).sentences
    names = batches.inventories({"masc": taught * 5})
    base = Checkpoint(ModelFiles(f"{network.BASE}@{network.REVISION}"), depth=1)
    sources = {"masc": batches.examples(taught, "masc", names, WordTokenizer(base.files))}
    network.torch.manual_seed(0)
    encoder, heads = network.Encoder(base), network.Heads(base.width, names)
    list(fitting.fit(encoder, heads, sources, np.linspace(0.03, 0.9, 60).tolist()))
    saving.save_model(base, encoder, heads, names, tmp_path / "m.safetensors")

    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    monkeypatch.setitem(base.config, "num_hidden_layers", 1)
    monkeypatch.setattr(ModelFiles, "json", lambda _, name: base.config if name[0] == "c" else {})
    found = SyntaxModel(tmp_path / "m.safetensors").annotate(
        (Sentence.of_words(s.words) for s in taught), ["entities", "dependencies", "phrases"]
    )
    for true, own in zip(taught, found, strict=True):
        for layer in ("tags", "universal_tags", "entity_tags", "heads", "labels", "tree"):
            assert getattr(own, layer) == getattr(true, layer)
