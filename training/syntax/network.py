"""MiniLM and the heads, in PyTorch. `claimscope.nlp.syntax` computes the same without it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from claimscope.nlp.syntax.pairs import FARTHEST
from claimscope.nlp.syntax.shapes import SHAPES
from claimscope.transformer.checkpoint import Checkpoint
from training.syntax.batches import GUM_TYPE, MOST_TOKENS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_PARTS = ("qkv", "attention_out", "attention_norm", "expand", "contract", "output_norm")


class Dropout:
    """Drawing a mask costs more than the layer that it follows, so masks are cut from a stock."""

    def __init__(self, share: float) -> None:
        self._stock = ((torch.rand(1 << 21) > share) / (1 - share)).bfloat16()

    def __call__(self, x: Tensor) -> Tensor:
        start = int(torch.randint(len(self._stock) - x.numel(), ()))
        return x * self._stock[start : start + x.numel()].view(x.shape)


def _padded_rows(x: Tensor) -> Tensor:
    """PyTorch builds and keeps a bfloat16 kernel for every shape, so shapes are kept few."""
    return functional.pad(x, (0, 0, 0, -len(x) % 128))


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        return super().forward(_padded_rows(rows))[: len(rows)].unflatten(0, x.shape[:-1])


class Encoder(nn.Module):
    """Everything is tuned but the vectors of pieces. Token types carry each word's shape."""

    def __init__(self, base: Checkpoint) -> None:
        super().__init__()

        def copied(name: str) -> Tensor:
            return torch.tensor(base.tensor(f"embeddings.{name}"))

        self.heads, self.epsilon = base.heads, base.epsilon
        self.pieces = copied("word_embeddings.weight")
        self.positions = nn.Parameter(copied("position_embeddings.weight")[:MOST_TOKENS])
        self.types = nn.Parameter(copied("token_type_embeddings.weight")[0].repeat(GUM_TYPE + 1, 1))
        self.norm = nn.ParameterList([copied("LayerNorm.weight"), copied("LayerNorm.bias")])
        self.blocks = nn.ModuleList(
            nn.ModuleDict(
                {p: nn.ParameterList(map(torch.tensor, base.part(block, p))) for p in _PARTS}
            )
            for block in range(base.depth)
        )
        self.drop = Dropout(0.08)

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        """[sentences, pieces, width]. Id 0 is padding."""
        count, length = ids.shape
        x = self.pieces[ids] + self.positions[:length] + functional.embedding(types, self.types)
        x, rows = _padded_rows(self._normed(x, self.norm).flatten(0, 1)), count * length
        padding = torch.where(ids == 0, -1e4, 0.0).bfloat16()[:, None, None, :]
        for block in self.blocks:
            qkv = functional.linear(x, *block["qkv"])[:rows].view(count, length, 3, self.heads, -1)
            query, key, value = qkv.permute(2, 0, 3, 1, 4).contiguous()
            scores = torch.add(padding, query @ key.mT, alpha=query.shape[-1] ** -0.5)
            mixed = (scores.softmax(-1) @ value).transpose(1, 2).reshape(rows, -1)
            mixed = functional.linear(_padded_rows(mixed), *block["attention_out"])
            x = self._normed(x + self.drop(mixed), block["attention_norm"])
            wide = functional.gelu(functional.linear(x, *block["expand"]))
            narrow = functional.linear(wide, *block["contract"])
            x = self._normed(x + self.drop(narrow), block["output_norm"])
        return x[:rows].view(count, length, -1)

    def _normed(self, x: Tensor, norm: nn.ParameterList) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *norm, self.epsilon)


class Heads(nn.Module):
    """The names of the parameters are those in the shipped file."""

    def __init__(self, width: int, names: dict[str, list[str]]) -> None:
        super().__init__()
        tags, entity_tags = len(names["tags"]), len(names["entity_tags"])
        self.tags = Linear(width, tags)
        self.tag_chain = nn.Parameter(torch.zeros(tags + 1, tags + 1))
        self.universal_tags = Linear(width, len(names["universal_tags"]))
        self.entity_hidden = Linear(width + tags + len(SHAPES), 96)
        self.entity_tags = Linear(96, entity_tags)
        self.entity_chain = nn.Parameter(torch.zeros(entity_tags + 1, entity_tags + 1))
        self.arcs = PairScores(width, 160)
        self.labels = PairLabels(width, 128, len(names["labels"]))
        self.spans = PairScores(2 * width, 160)
        self.phrases = PairLabels(2 * width, 128, len(names["phrases"]))


def _distance(offsets: Tensor) -> Tensor:
    return offsets.clamp(-FARTHEST, FARTHEST) + FARTHEST


class PairScores(nn.Module):
    """A score for every pair of words: biaffine (Dozat and Manning 2017), plus one by distance."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = Linear(width, hidden), Linear(width, hidden)
        self.match, self.distance = Linear(hidden, hidden), Linear(hidden, 2 * FARTHEST + 1)
        nn.init.zeros_(self.match.weight)

    def forward(self, firsts: Tensor, seconds: Tensor) -> Tensor:
        first, second = self.first(firsts).relu(), self.second(seconds).relu()
        places = torch.arange(first.shape[1])
        distances = _distance(places - places[:, None]).expand(len(first), -1, -1)
        wanted = self.match(first).float()
        with torch.autocast("cpu", enabled=False):
            matched = (wanted @ second.float().mT) * (places != places[:, None])
        return matched + self.distance(first).float().gather(2, distances)


class PairLabels(nn.Module):
    """Scores of each label, for chosen pairs of words."""

    def __init__(self, width: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.first, self.second = Linear(width, hidden), Linear(width, hidden)
        self.distance = nn.Parameter(torch.zeros(2 * FARTHEST + 1, hidden))
        self.out = Linear(hidden, labels)

    def forward(self, firsts: Tensor, seconds: Tensor, offsets: Tensor) -> Tensor:
        hidden = self.first(firsts) + self.second(seconds) + self.distance[_distance(offsets)]
        return self.out(hidden.relu()).float()
