"""Fits low-rank updates and a linear score to the default encoder."""

import random
import time
from collections.abc import Iterator

import numpy as np
import polars as pl
import torch
from transformers import AutoModel

from claimscope.nlp.framing.name_masking import MASK
from claimscope.nlp.framing.word_lists import shipped_lists
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.tokenizer import ModelTokenizer

RANK, UPDATE_SCALE, RATE, EPOCHS, BATCH = 16, 2.0, 1.2e-3, 2, 32
_TWIN_SHARE, _TWIN_WEIGHT = 0.2, 4.0
# Names that are ordinary words too, and so reach the model unmasked.
_WORD_NAMES = "hope joy grace faith destiny angel rose pearl ruby amber lily daisy mark will rob"

# A text's pieces, its target, and the pieces of the same text with names in place of its masks.
Example = tuple[list[int], float, list[int] | None]


class Updated(torch.nn.Module):
    """A frozen linear layer plus a low-rank update."""

    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen.bfloat16()
        outputs, inputs = frozen.weight.shape
        self.lora_a = torch.nn.Parameter(torch.randn(RANK, inputs) / (3 * inputs) ** 0.5)
        self.lora_b = torch.nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.bfloat16()
        return self.frozen(x) + (UPDATE_SCALE * (x @ self.lora_a.T)) @ self.lora_b.T


class Student(torch.nn.Module):
    def __init__(self, files: ModelFiles) -> None:
        super().__init__()
        # On a CPU, the backward pass of PyTorch's fused attention is the slower one.
        self.bert = AutoModel.from_pretrained(files.folder, attn_implementation="eager")
        self.bert.eval().requires_grad_(False)
        for name, layer in list(self.bert.named_modules()):
            if isinstance(layer, torch.nn.Linear) and name.startswith("encoder."):
                self.bert.set_submodule(name, Updated(layer))
        self.score = torch.nn.Linear(self.bert.config.hidden_size, 1)
        for parameter in self.score.parameters():
            torch.nn.init.zeros_(parameter)

    def forward(self, texts: list[list[int]]) -> torch.Tensor:
        ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, texts)), batch_first=True)
        real = ids != 0
        with torch.autocast("cpu", torch.bfloat16):
            states = self.bert(ids, attention_mask=real).last_hidden_state
        mean = (states.float() * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        return self.score(mean)[:, 0]

    def tensors(self) -> dict[str, np.ndarray]:
        """The learned tensors, under the names that ``Checkpoint`` merges."""
        return {
            name.removeprefix("bert.").replace(".lora", ".weight.lora"): (
                tensor.detach() * (UPDATE_SCALE if name.endswith("lora_b") else 1)
            ).numpy()
            for name, tensor in self.named_parameters()
            if tensor.requires_grad
        }


def fit_student(files: ModelFiles, examples: pl.DataFrame) -> dict[str, np.ndarray]:
    """Squared error on ``target``, and on the change in score when a name replaces a mask."""
    torch.manual_seed(0)
    student, chance = Student(files), random.Random(0)
    batches = [
        b for _ in range(EPOCHS) for b in _batches(examples, ModelTokenizer(files, 72), chance)
    ]
    learned = [parameter for parameter in student.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learned, RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches))
    )
    errors = []
    for step, batch in enumerate(batches, 1):
        texts, targets, twins = zip(*batch, strict=True)
        paired = [row for row, twin in enumerate(twins) if twin]
        scores = student([*texts, *filter(None, twins)])
        error = (scores[: len(texts)] - torch.tensor(targets)).square().mean()
        drift = (scores[len(texts) :] - scores[paired]).square().sum() / len(texts)
        (error + _TWIN_WEIGHT * drift).backward()
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        errors.append(error.item())
        if step % 100 == 0:
            recent, seconds = np.mean(errors[-100:]), time.process_time()
            print(f"{step} of {len(batches)}: error {recent:.4f}, {seconds:.0f} s", flush=True)
    return student.tensors()


def _batches(
    examples: pl.DataFrame, split: ModelTokenizer, chance: random.Random
) -> Iterator[list[Example]]:
    kinds = shipped_lists("neutral")
    names = [n for kind, words in kinds.items() if not kind.endswith(" words") for n in words]
    names += 3 * _WORD_NAMES.split()

    def named(text: str) -> str:
        """Half of the names are spliced from two, so that the model meets many odd spellings."""
        while MASK in text:
            one, other = chance.sample(names, 2)
            text = text.replace(MASK, chance.choice([one, one[:3] + other[-4:]]), 1)
        return text

    rows = []
    for text, target, kind in examples.select("text", "target", "kind").iter_rows():
        has_twin = MASK in text and (kind == "written" or chance.random() < _TWIN_SHARE)
        pieces = split([text, named(text)] if has_twin else [text])
        rows.append((pieces[0].ids, target, pieces[1].ids if has_twin else None))
    rows.sort(key=lambda row: len(row[2] or row[0]) + 2 * chance.random())
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    yield from chance.sample(batches, len(batches))
