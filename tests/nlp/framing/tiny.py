"""A small random masked language model, whose vocabulary has the default lists' words."""

import json

import numpy as np
from safetensors.numpy import save_file

from claimscope.nlp.framing.word_lists import shipped_lists
from tests.transformer.reference import VOCABULARY, write_bert

WORDS = [*VOCABULARY, *(word for words in shipped_lists("metaphors").values() for word in words)]


def tiny_masked_model(folder):
    weights = write_bert(folder)
    random = np.random.default_rng(1)
    shapes = {
        "embeddings.word_embeddings.weight": (len(WORDS), 64),
        "cls.predictions.bias": (len(WORDS),),
        "cls.predictions.transform.dense.weight": (64, 64),
        "cls.predictions.transform.dense.bias": (64,),
        "cls.predictions.transform.LayerNorm.weight": (64,),
        "cls.predictions.transform.LayerNorm.bias": (64,),
    }
    weights |= {name: random.normal(0, 0.4, shape).astype("f") for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True}))
    return folder
