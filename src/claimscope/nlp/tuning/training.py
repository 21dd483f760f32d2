"""The losses, and one quiet run of sentence-transformers' trainer."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import torch
from datasets import Dataset
from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer import losses
from transformers import PrinterCallback, TrainerCallback

from claimscope.encoders.torch_encoder import default_prompt, token_counts
from claimscope.errors import ClaimscopeError, option
from claimscope.kernels.instructions import FEATURES
from claimscope.nlp.tuning.batches import Batches, by_length, repeated, without_repeats
from claimscope.nlp.tuning.examples import Kind, text_columns
from claimscope.nlp.tuning.options import TuneSettings
from claimscope.progress import log, task
from claimscope.transformer.devices import float32_only

_MARGINS = {"triplets": 0.2, "labelled pairs": 0.5}


def loss_for(kind: Kind, model: Any, margin: float | None) -> Any:
    if kind == "scored pairs":
        return losses.CosineSimilarityLoss(model)
    if kind == "labelled pairs":
        return losses.ContrastiveLoss(model, margin=margin)
    if kind == "triplets":
        return losses.TripletLoss(model, losses.TripletDistanceMetric.COSINE, margin)
    return losses.MultipleNegativesRankingLoss(model)


def train(model: Any, kind: Kind, table: pl.DataFrame, settings: TuneSettings) -> dict[str, Any]:
    """Train on the examples, and return the settings as they were used."""
    columns = text_columns(table)
    lengths = pl.DataFrame({name: token_counts(model, table[name].to_list()) for name in columns})
    if cut := int((lengths.max_horizontal() > model.max_seq_length).sum()):
        log.warning("%s examples have a text that is cut at the model's length limit.", f"{cut:,}")
    if kind == "matching pairs":
        one_pass = partial(without_repeats, table.select(columns).rows(), settings.batch_size)
    else:
        one_pass = partial(by_length, lengths.max_horizontal().to_list(), settings.batch_size)
    epochs = settings.epochs_for(table.height)
    batches = repeated(one_pass, epochs, settings.seed)
    if not batches:
        raise ClaimscopeError(
            "Matching pairs learn from the other pairs in a batch, and no two can share one. Add "
            f"pairs that do not match, labelled 0, or raise {option('batch_size')}."
        )
    margin = settings.margin or _MARGINS[kind] if kind in _MARGINS else None
    loss = loss_for(kind, model, margin)
    run_steps(model, loss, table.drop("groups"), batches, settings.learning_rate, settings.seed)
    return {
        "loss": type(loss).__name__,
        "margin": margin,
        "epochs": epochs,
        "steps": len(batches),
        "batch_size": settings.batch_size,
        "learning_rate": settings.learning_rate,
        "dense": settings.dense,
        "seed": settings.seed,
        "precision": "bfloat16" if _has_bfloat16(model) else "float32",
        "examples_cut": cut,
    }


def run_steps(
    model: Any,
    loss: Any,
    table: pl.DataFrame,
    batches: Batches,
    learning_rate: float,
    seed: int,
    description: str = "Training",
) -> None:
    """One step for each batch, with the rate rising for a tenth of them and then falling to 0."""
    # Word vectors are up to four fifths of a model. Moving only those that the examples use
    # would take most of each step's time, and pull them away from all the others.
    model[0].auto_model.get_input_embeddings().requires_grad_(False)
    with TemporaryDirectory() as unused, task(description, len(batches), "steps") as advance:
        arguments = SentenceTransformerTrainingArguments(
            output_dir=unused,
            num_train_epochs=1,
            batch_sampler=lambda *_, **__: batches,
            learning_rate=learning_rate,
            warmup_steps=len(batches) // 10,
            weight_decay=0.01,
            prompts=default_prompt(model) or None,
            seed=seed,
            use_cpu=model.device.type == "cpu",
            dataloader_pin_memory=False,
            report_to="none",
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
        )
        dataset = Dataset.from_dict(table.to_dict(as_series=False))
        trainer = _Trainer(model, arguments, dataset, loss=loss, callbacks=[_Progress(advance)])
        trainer.remove_callback(PrinterCallback)
        trainer.train()


def vectors_of(model: Any, texts: list[str]) -> Any:
    """The texts' vectors, in the precision of training."""
    with _fast_arithmetic(model):
        return model.encode(texts, show_progress_bar=False)


def _fast_arithmetic(model: Any) -> Any:
    return torch.autocast(model.device.type, torch.bfloat16, enabled=_has_bfloat16(model))


def _has_bfloat16(model: Any) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if float32_only():
        return False
    if model.device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return model.device.type == "cpu" and "avx512bf16" in FEATURES


class _Trainer(SentenceTransformerTrainer):  # type: ignore[misc]
    def add_model_card_callback(self, _: object) -> None:
        """The card's callback reads the examples and looks names up on the hub."""

    def autocast_smart_context_manager(self, *_: object, **__: object) -> Any:
        """The trainer's own ``bf16`` misses a loss's layers, and a model's second training."""
        return _fast_arithmetic(self.model)


class _Progress(TrainerCallback):  # type: ignore[misc]
    def __init__(self, advance: Callable[[int], object]) -> None:
        self._advance = advance

    def on_step_end(self, *_: object, **__: object) -> None:
        self._advance(1)
