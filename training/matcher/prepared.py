"""The prepared tables and base models as training reads them, and the file that it writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors.numpy import save_file

from claimscope.matching.pair_text import as_read, claim_as_read, in_context
from training.matcher.fitting import Tokens, read
from training.matcher.network import Network

BASES = {
    "teacher": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    "@b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    "stance": "cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "encoder": "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
_TEXT_TOKENS, CLAIM_TOKENS = 192, 56
_WITH_HEADLINE = 0.7


@dataclass
class Pairs:
    claim: np.ndarray
    text: np.ndarray
    target: np.ndarray  # [pairs, 3]

    @property
    def relevance(self) -> np.ndarray:
        """Texts that deny a claim should be found too, though after those that make it."""
        return self.target[:, 0] + 0.6 * self.target[:, 1]

    def __getitem__(self, rows: np.ndarray) -> Pairs:
        return Pairs(self.claim[rows], self.text[rows], self.target[rows])

    def __add__(self, other: Pairs) -> Pairs:
        return Pairs(
            *map(np.concatenate, zip(*(vars(p).values() for p in (self, other)), strict=True))
        )


class Prepared:
    """The tables that ``prepare`` wrote. A claim has several wordings, and any may stand for it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.random = folder, np.random.default_rng(0)
        texts, claims, pairs = (
            pq.read_table(folder / f"{name}.parquet") for name in ("texts", "claims", "pairs")
        )
        self.passages, self.headlines = (texts[name].to_pylist() for name in ("text", "headline"))
        wordings = claims["wordings"].to_pylist()
        self.wordings = [wording for each in wordings for wording in each]
        self._counts = np.array(list(map(len, wordings)))
        self.first_wording = np.cumsum(self._counts) - self._counts
        self.mined_share = claims["mined_share"].to_numpy()
        sides = np.column_stack([pairs["agree"], pairs["disagree"]])
        target = np.column_stack([sides, 1 - sides.sum(axis=1)]).astype(np.float32)
        self.pairs = Pairs(pairs["claim"].to_numpy(), pairs["text"].to_numpy(), target)
        self.rate = pairs["rate"].to_numpy()
        self.held_out = self.pairs[self.rate == 0]
        self.minable = texts["minable"].to_numpy()

    @cached_property
    def for_stance(self) -> tuple[Tokens, Tokens]:
        """Every passage alone, then every passage under its headline; and the wordings."""
        texts = [*self.passages, *map(in_context, self.passages, self.headlines, strict=False)]
        return (
            Tokens(self.folder / "stance", list(map(as_read, texts)), _TEXT_TOKENS),
            Tokens(self.folder / "stance", list(map(claim_as_read, self.wordings)), CLAIM_TOKENS),
        )

    @cached_property
    def for_encoder(self) -> tuple[Tokens, Tokens]:
        folder = self.folder / "encoder"
        return Tokens(folder, self.passages, 128), Tokens(folder, self.wordings, CLAIM_TOKENS)

    def labelled(self, passes: float) -> Pairs:
        """Each labelled pair as often as its rate asks."""
        times = (self.rate * passes + self.random.random(len(self.rate))).astype(int)
        return self.pairs[np.repeat(np.arange(len(times)), times)]

    def favour_hard_negatives(self, predicted: np.ndarray) -> None:
        """From now on, meet an unrelated pair as often as it is ``predicted`` to take a side."""
        favoured = (self.rate * (20 * (1 - predicted[:, 2])).clip(0.5, 7)).clip(max=1)
        self.rate = np.where(self.pairs.target[:, 2] > 0.99, favoured, self.rate)

    def any_wording(self, claim: np.ndarray, among: int = 99) -> np.ndarray:
        return self.first_wording[claim] + self.random.integers(self._counts[claim].clip(max=among))

    def varied(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        headed = self.random.random(len(pairs.text)) < _WITH_HEADLINE
        return pairs.text + headed * len(self.passages), self.any_wording(pairs.claim), pairs.target

    def read(self, network: Network, claim: np.ndarray, text: np.ndarray) -> torch.Tensor:
        """Logits for the headed passages and the wordings that are whole sentences."""
        rows = text + len(self.passages), self.any_wording(claim, among=2)
        return read(network, *self.for_stance, *rows)


def save(arrays: dict[str, np.ndarray], role: str, path: Path) -> None:
    base, _, revision = BASES[role].partition("@")
    path.parent.mkdir(parents=True, exist_ok=True)
    about = {"format_version": "3", "base": base, "base_revision": revision, "languages": "en"}
    save_file(arrays, path, about)
