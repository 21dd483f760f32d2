"""Training an encoder to fill in masked words of the user's own corpus."""

from functools import partial
from typing import Any

import polars as pl
import torch
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

from claimscope.encoders.torch_encoder import token_counts
from claimscope.errors import ClaimscopeError
from claimscope.nlp.tuning.batches import by_length, repeated
from claimscope.nlp.tuning.options import TuneSettings
from claimscope.nlp.tuning.training import run_steps
from claimscope.progress import log
from claimscope.transformer.hub import ModelFiles

_MOST_HELD = 256
_HEAD_STEPS, _HEAD_RATE = 100, 2e-3


class MaskedWordLoss(torch.nn.Module):  # type: ignore[misc]
    """BERT's loss: 15% of the tokens are chosen, and most of those are masked."""

    def __init__(self, model: Any, files: ModelFiles) -> None:
        super().__init__()
        refusal = ClaimscopeError(f"The model '{files.name}' cannot be trained on masked words.")
        if model.tokenizer.mask_token is None:
            raise refusal
        try:
            self.predictor, report = AutoModelForMaskedLM.from_pretrained(
                files.folder, output_loading_info=True, dtype=torch.float32
            )
        except ValueError as error:
            raise refusal from error
        self.model = model  # The trainer requires it of a loss.
        self.has_new_head = bool(report["missing_keys"])
        self.predictor.get_output_embeddings().weight.requires_grad_(False)
        setattr(self.predictor, self.predictor.base_model_prefix, model[0].auto_model)
        self._masker = DataCollatorForLanguageModeling(model.tokenizer)
        self.to(model.device)

    def forward(self, features: list[dict[str, Any]], _labels: object = None) -> Any:
        ids, attended = features[0]["input_ids"], features[0]["attention_mask"]
        masked, wanted = (
            x.to(ids.device) for x in self._masker.torch_mask_tokens(ids.cpu().clone())
        )
        chosen = wanted >= 0

        # Scoring the whole vocabulary at every position would cost as much as the encoder.
        def keep_chosen(_module: object, _inputs: object, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[chosen][None]

        with self.predictor.base_model.register_forward_hook(keep_chosen):
            logits = self.predictor(input_ids=masked, attention_mask=attended).logits[0]
        total = torch.nn.functional.cross_entropy(logits.float(), wanted[chosen], reduction="sum")
        return total / chosen.sum().clamp(min=1)


def train_masked_words(
    model: Any, files: ModelFiles, passages: pl.Series, settings: TuneSettings
) -> dict[str, Any]:
    """Train on the passages, and return the loss before and after on some that were left out."""
    passages = passages.shuffle(settings.seed)
    held = passages.head(min(len(passages) // 10, _MOST_HELD)).to_list()
    table = passages.slice(len(held)).to_frame("text")
    lengths = token_counts(model, table["text"].to_list())
    one_pass = partial(by_length, lengths, settings.batch_size)
    batches = repeated(one_pass, settings.masked_epochs, settings.seed)
    loss = MaskedWordLoss(model, files)
    if loss.has_new_head:
        log.info("This model has no masked-word head, so one is fitted first.")
        # An untrained head's gradients would wreck the encoder.
        model.requires_grad_(False)
        run_steps(model, loss, table, batches[:_HEAD_STEPS], _HEAD_RATE, settings.seed, "Head")
        model.requires_grad_(True)
    before = _held_out_loss(model, loss, held, settings.batch_size)
    run_steps(model, loss, table, batches, settings.learning_rate, settings.seed, "Masked words")
    return {
        "passages": table.height,
        "epochs": settings.masked_epochs,
        "steps": len(batches),
        "new_head": loss.has_new_head,
        "loss_before": before,
        "loss_after": _held_out_loss(model, loss, held, settings.batch_size),
    }


def _held_out_loss(model: Any, loss: MaskedWordLoss, passages: list[str], size: int) -> float:
    loss.eval()
    torch.manual_seed(0)  # The same masks before and after.
    values = []
    with torch.no_grad():
        for start in range(0, len(passages), size):
            features = model.preprocess(passages[start : start + size])
            inputs = {k: features[k].to(model.device) for k in ("input_ids", "attention_mask")}
            values.append(float(loss([inputs])))
    return round(sum(values) / len(values), 4)
