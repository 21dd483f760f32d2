"""One epoch on scored pairs as sentence-transformers' guide does it, scored before and after.

stock_finetune.py TRAIN DEV OUTPUT float32|bfloat16
"""

import sys

import polars as pl
import torch
from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
)
from sentence_transformers.sentence_transformer.evaluation import EmbeddingSimilarityEvaluator
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss

train, dev, output, precision = sys.argv[1:]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", local_files_only=True)
evaluate = EmbeddingSimilarityEvaluator(*(column.to_list() for column in pl.read_csv(dev)))
evaluate(model)
arguments = SentenceTransformerTrainingArguments(
    output,
    num_train_epochs=1,
    per_device_train_batch_size=32,
    learning_rate=5e-5,
    warmup_steps=0.1,
    bf16=precision == "bfloat16",
    use_cpu=not torch.cuda.is_available(),
    save_strategy="no",
    report_to="none",
)
pairs = pl.read_csv(train).with_columns(pl.col("score") / 5)
dataset = Dataset.from_dict(pairs.to_dict(as_series=False))
SentenceTransformerTrainer(model, arguments, dataset, loss=CosineSimilarityLoss(model)).train()
model.save(output, create_model_card=False)
print(f"{evaluate(model)['spearman_cosine']:.3f} after")
