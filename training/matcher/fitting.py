"""Batches, and the two training loops: one for classifiers and one for the encoder."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from training.matcher.network import DEVICE, Network

_SORTED_TOGETHER = 64  # Batches, so that each has texts of about one length.
_READ_AT_ONCE = 1024
_SHARPNESS = 20.0  # Of the softmax over cosines.
_EVEN_ODDS = 0.5  # The cosine at which a text is as likely relevant as not.
_LEVEL = 4.0  # The weight of keeping to that.
_ANCHOR = 1.5  # The weight of staying near the untuned vectors.


class Tokens:
    """Texts as one padded matrix of token ids, with their special tokens."""

    def __init__(self, folder: Path, texts: Sequence[str], most: int) -> None:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(most)
        ids, self.lengths = np.zeros((len(texts), most), np.int32), np.zeros(len(texts), int)
        for first in range(0, len(texts), 50_000):
            encoded = tokenizer.encode_batch_fast(list(texts[first : first + 50_000]))
            for row, each in enumerate(encoded, first):
                self.lengths[row] = len(each)
                ids[row, : len(each)] = each.ids
        self._ids, self._lengths = on_device(ids), on_device(self.lengths)

    def take(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """Ids and mask."""
        return self._cut(rows, _places(self.lengths[rows]))

    def before(
        self, rows: np.ndarray, others: Tokens, other_rows: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Each text followed by one of ``others``, less that one's opening token."""
        places = _places(self.lengths[rows] + others.lengths[other_rows] - 1)
        ids, inside = self._cut(rows, places)
        later, mask = others._cut(other_rows, places - inside.sum(1, keepdim=True) + 1)
        return torch.where(inside, ids, later), mask

    def _cut(self, rows: np.ndarray, places: Tensor) -> tuple[Tensor, Tensor]:
        chosen = on_device(rows)[:, None]
        mask = places < self._lengths[chosen]
        return self._ids[chosen, places.clamp(0, self._ids.shape[1] - 1)].long() * mask, mask


def on_device(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(array)).to(DEVICE, non_blocking=True)


def _places(lengths: np.ndarray) -> Tensor:
    return torch.arange(-(-int(lengths.max()) // 8) * 8, device=DEVICE)[None]


def _half() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


@torch.no_grad()
def _by_length(lengths: np.ndarray, run: Callable[[np.ndarray], Tensor]) -> Tensor:
    order = np.argsort(lengths, kind="stable")
    with _half():
        parts = [run(order[n : n + _READ_AT_ONCE]) for n in range(0, len(order), _READ_AT_ONCE)]
    return torch.cat(parts)[on_device(np.argsort(order))]


def embed(network: Network, texts: Tokens) -> Tensor:
    return _by_length(texts.lengths, lambda rows: network.vectors(*texts.take(rows)))


def read(
    network: Network, texts: Tokens, claims: Tokens, text: np.ndarray, claim: np.ndarray
) -> Tensor:
    """The logits of the pairs of ``text`` and ``claim``, which are rows of the two."""
    return _by_length(
        texts.lengths[text] + claims.lengths[claim],
        lambda rows: network.stance_logits(*texts.before(text[rows], claims, claim[rows])),
    )


def fit_stance(
    network: Network,
    tokens: tuple[Tokens, Tokens],
    pairs: tuple[np.ndarray, np.ndarray, np.ndarray],
    batch_size: int,
    rate: float,
    random: np.random.Generator,
) -> None:
    """One pass over ``pairs``: rows of the texts, rows of the claims, and target probabilities."""
    (texts, claims), (text, claim, target) = tokens, pairs
    lengths = texts.lengths[text] + claims.lengths[claim]

    def inputs(rows: np.ndarray) -> tuple[Tensor, Tensor]:
        return texts.before(text[rows], claims, claim[rows])

    fit_classes(network, inputs, lengths, target, batch_size, rate, random)


def fit_classes(
    network: Network,
    inputs: Callable[[np.ndarray], tuple[Tensor, Tensor]],
    lengths: np.ndarray,
    target: np.ndarray,
    batch_size: int,
    rate: float,
    random: np.random.Generator,
    passes: int = 1,
) -> None:
    """Tune the three outputs. ``inputs`` gives the ids and mask of some rows of ``target``."""
    batches = []
    for _ in range(passes):
        random.shuffle(one_pass := list(_batches(lengths, batch_size, random)))
        batches += one_pass

    def loss(step: int) -> Tensor:
        rows = batches[step]
        return F.cross_entropy(network.stance_logits(*inputs(rows)), on_device(target[rows]))

    _descend(network, loss, len(batches), rate)


def _batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    order = random.permutation(len(lengths))
    for first in range(0, len(order), size * _SORTED_TOGETHER):
        rows = order[first : first + size * _SORTED_TOGETHER]
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        yield from np.array_split(rows, -(-len(rows) // size))


def fit_encoder(
    network: Network,
    tokens: tuple[Tokens, Tokens],
    untuned: Tensor,
    draw: Callable[[], tuple[np.ndarray, np.ndarray, np.ndarray]],
    steps: int,
    rate: float,
) -> None:
    """``draw`` gives rows of the texts, rows of the claims, and their relevance [texts, claims].

    A relevant pair should be nearer than the irrelevant pairs of its text and of its claim.
    """

    def vectors(tokens: Tokens, rows: np.ndarray, parts: int) -> Tensor:
        order = np.argsort(tokens.lengths[rows])
        each = [network.vectors(*tokens.take(rows[part])) for part in np.array_split(order, parts)]
        return torch.cat(each)[on_device(np.argsort(order))]

    def loss(_: int) -> Tensor:
        text, claim, relevance = draw()
        wanted = on_device(relevance)
        texts, claims = vectors(tokens[0], text, 3), vectors(tokens[1], claim, 2)
        with torch.autocast(DEVICE, enabled=False):
            scores = _SHARPNESS * texts @ claims.T
        rivals = scores + 2 * (1 - wanted).clamp(min=1e-3).log()
        missed = sum(F.softplus(rivals.logsumexp(axis, keepdim=True) - scores) for axis in (0, 1))
        ranking = (missed * wanted**2).sum() / (wanted**2).sum() / 2
        # So that a cosine means about the same for every claim.
        odds = 0.75 * (scores - _SHARPNESS * _EVEN_ODDS)
        level = F.binary_cross_entropy_with_logits(odds, wanted)
        drift = 1 - (texts * untuned[on_device(text)]).sum(1)
        return ranking + _LEVEL * level + _ANCHOR * drift.mean()

    _descend(network, loss, steps, rate)


def _descend(network: Network, loss: Callable[[int], Tensor], steps: int, rate: float) -> None:
    weights = [weight for weight in network.weights.values() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, rate, (0.9, 0.98), 1e-6, weight_decay=0, fused=True)
    start, total, every = time.monotonic(), 0.0, max(steps // 8, 1)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min((step + 1) / (0.06 * steps), 1 - step / steps)
        with _half():
            value = loss(step)
        value.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        total += value.detach()
        if (step + 1) % every == 0:
            seconds = time.monotonic() - start
            print(f"step {step + 1} of {steps}: {total / every:.4f}, {seconds:.0f} s", flush=True)
            total = 0.0
