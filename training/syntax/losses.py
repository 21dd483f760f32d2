"""What one batch costs each head, summed over its words."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from claimscope.nlp.syntax.chain import gradients, iob2_penalties, starts_of
from claimscope.nlp.syntax.shapes import SHAPES
from training.syntax.batches import ABSENT, ENTITY_TAGS, Example
from training.syntax.network import Dropout, Encoder, Heads

_MASK, _MASKED_SHARE = 103, 0.04  # Hiding pieces teaches the model to read a word from its context.
_IOB2 = torch.from_numpy(iob2_penalties(ENTITY_TAGS))
_drop = Dropout(0.12)


def losses(
    encoder: Encoder, heads: Heads, batch: Sequence[Example], chance: random.Random
) -> dict[str, Tensor]:
    shapes = [example.shapes(chance) for example in batch]
    states = _drop(_word_states(encoder, batch, shapes))
    present = _padded([np.ones(len(example.words), bool) for example in batch], False)
    gold = _padded([example.gold for example in batch], ABSENT)
    words, starts = states[present], starts_of(shapes)
    tags, universal_tags = gold[present][:, :2].T
    tag_scores = heads.tags(words).float()
    allowed = (tags[:, None] == torch.arange(tag_scores.shape[1])) | (tags[:, None] == ABSENT)
    shape_columns = functional.one_hot(torch.tensor(np.concatenate(shapes)), len(SHAPES))
    inputs = torch.cat([words.float(), tag_scores.detach().softmax(1), shape_columns], 1)
    entity_scores = heads.entity_tags(heads.entity_hidden(inputs).relu()).float()
    entity_tags = np.concatenate([example.entity_tags for example in batch])
    found = {
        "tags": _chain_loss(tag_scores, allowed.numpy(), starts, heads.tag_chain),
        "universal_tags": _choice_loss(heads.universal_tags(words), universal_tags),
        "entities": _chain_loss(entity_scores, entity_tags, starts, heads.entity_chain + _IOB2),
    }
    if rows := [n for n, example in enumerate(batch) if example.gold[0, 2] != ABSENT]:
        found |= _dependency_losses(heads, states[rows], present[rows], gold[rows])
    if rows := [n for n, example in enumerate(batch) if example.phrases]:
        found |= _phrase_losses(heads, states[rows], present[rows], [batch[n] for n in rows])
    return found


def _padded(rows: Sequence[Sequence[int] | np.ndarray], filler: int) -> Tensor:
    first = np.asarray(rows[0])
    table = np.full((len(rows), max(map(len, rows)), *first.shape[1:]), filler, first.dtype)
    for number, row in enumerate(rows):
        table[number, : len(row)] = row
    return torch.from_numpy(table)


def _word_states(encoder: Encoder, batch: Sequence[Example], shapes: list[list[int]]) -> Tensor:
    """[sentences, words, width], with zeros past a sentence's end."""
    ids = _padded([example.ids for example in batch], 0)
    types = _padded([e.types(found) for e, found in zip(batch, shapes, strict=True)], 0)
    owners = _padded([[-1, *np.repeat(np.arange(len(e.sizes)), e.sizes), -1] for e in batch], -1)
    ids = ids.masked_fill((owners >= 0) & (torch.rand(ids.shape) < _MASKED_SHARE), _MASK)
    owned = owners[:, None, :] == torch.arange(max(map(len, shapes)))[:, None]
    states = encoder(ids, types)
    with torch.autocast("cpu", enabled=False):
        return (owned / owned.sum(2, keepdim=True).clamp(min=1)) @ states


def _choice_loss(scores: Tensor, right: Tensor) -> Tensor:
    return functional.cross_entropy(scores.float(), right, ignore_index=ABSENT, reduction="sum")


def _chain_loss(scores: Tensor, allowed: np.ndarray, starts: np.ndarray, chain: Tensor) -> Tensor:
    """Has the value and the gradient that the package's forward-backward gives."""
    value, by_score, by_step = gradients(
        scores.detach().numpy(), allowed, starts, chain.detach().numpy()
    )
    slope = (scores * torch.from_numpy(by_score)).sum() + (chain * torch.from_numpy(by_step)).sum()
    return slope - slope.detach() + value


def _dependency_losses(
    heads: Heads, states: Tensor, present: Tensor, gold: Tensor
) -> dict[str, Tensor]:
    scores = heads.arcs(states, states).masked_fill(~present[:, None, :], -1e4)
    sentence, word = present.nonzero().T
    head, label = gold[present][:, 2:].T
    labels = heads.labels(states[sentence, word], states[sentence, head], head - word)
    return {"arcs": _choice_loss(scores[present], head), "labels": _choice_loss(labels, label)}


def _phrase_losses(
    heads: Heads, states: Tensor, present: Tensor, batch: Sequence[Example]
) -> dict[str, Tensor]:
    """A span is seen through its first and last word, each with its neighbour outside."""
    around = functional.pad(states, (0, 0, 1, 1))
    openings, closings = (torch.cat([states, x], 2) for x in (around[:, :-2], around[:, 2:]))
    spans = [(n, *phrase) for n, example in enumerate(batch) for phrase in example.phrases]
    sentence, first, last, label = torch.tensor(spans).T
    scores = heads.spans(openings, closings)
    is_phrase = torch.zeros_like(scores).index_put_((sentence, first, last), torch.tensor(1.0))
    possible = (present[:, :, None] & present[:, None, :]).triu().float()
    labels = heads.phrases(openings[sentence, first], closings[sentence, last], last - first)
    return {
        "spans": functional.binary_cross_entropy_with_logits(
            scores, is_phrase, possible, reduction="sum"
        ),
        "phrases": _choice_loss(labels, label),
    }
