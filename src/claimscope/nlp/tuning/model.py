"""The model being trained: opening it, adding a layer, and saving it."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Transformer

from claimscope.encoders.torch_encoder import load_sentence_transformer
from claimscope.errors import ClaimscopeError, option
from claimscope.threads import cores
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import torch_device
from claimscope.transformer.hub import ModelFiles


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hide the libraries' own bars and loading reports, and keep to ``CLAIMSCOPE_THREADS``."""
    loggers = [logging.getLogger(name) for name in ("transformers", "sentence_transformers")]
    levels = [logger.level for logger in loggers]
    had_bars, threads = transformers.logging.is_progress_bar_enabled(), torch.get_num_threads()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(cores())
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        torch.set_num_threads(threads)
        if had_bars:
            transformers.logging.enable_progress_bar()


def open_model(files: ModelFiles, adapter: Path | None = None) -> Any:
    """A ``SentenceTransformer`` in float32. A plain checkpoint gets the mean of its tokens."""
    model = load_sentence_transformer(files, "Fine-tuning", torch_device() or "cpu")
    if not isinstance(model[0], Transformer):
        raise ClaimscopeError(f"The model '{files.name}' has no transformer to fine-tune.")
    if adapter:
        adapted = Checkpoint(files, adapter)
        for name, weight in model[0].auto_model.named_parameters():
            weight.data.copy_(torch.tensor(adapted.tensor(name)))
    if model.device.type == "cpu":  # There, with dropout, PyTorch's own attention is the slower.
        model[0].auto_model.set_attn_implementation("eager")
    return model


def add_dense(model: Any, outputs: int) -> None:
    """Add tanh(W v + b) after the pooling. W starts orthogonal, which keeps most of each cosine."""
    if model.truncate_dim:
        raise ClaimscopeError(
            f"This model cuts its vectors short, so it cannot take {option('dense')}."
        )
    layer = Dense(model.get_embedding_dimension(), outputs)
    torch.nn.init.orthogonal_(layer.linear.weight)
    torch.nn.init.zeros_(layer.linear.bias)
    if isinstance(model[-1], Normalize):
        del model[-1]
    model.extend([layer.to(model.device), Normalize()])


def save_model(model: Any, folder: Path) -> None:
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise ClaimscopeError(
            f"Training diverged, and nothing was saved. Lower {option('learning_rate')}."
        )
    # The library's own card would quote the examples and name folders.
    model.save(str(folder), create_model_card=False)
    # Weights are written for their owner's eyes only, which a shared folder or cluster cannot use.
    for weights in folder.rglob("*.safetensors"):
        shutil.copymode(folder / "modules.json", weights)
