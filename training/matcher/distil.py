"""Distil a large teacher into the stance model and the encoder. It needs a GPU.

python -m training.matcher.prepare DATA PREPARED
python -m training.matcher.distil PREPARED OUT

A large teacher learns from the labelled pairs, then reads many more that are mined from the
corpora. Both small models learn from its readings. This has run only on tiny random models, so it
made none of the shipped weights. ``--stance-model OUT/stance.safetensors`` tries its result.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import block_diag
from sklearn.linear_model import LogisticRegression

from training.matcher.fitting import embed, fit_encoder, fit_stance, on_device
from training.matcher.network import Network
from training.matcher.prepared import Pairs, Prepared, save

_DEEPEST_RANK = 4000
_ENCODER_CLAIMS, _ENCODER_TEXTS = 64, 16


@dataclass(frozen=True)
class Plan:
    teacher_passes: float = 1.5
    mined_each: int = 90
    student_passes: int = 2
    encoder_steps: int = 2000


def mine(data: Prepared, encoder: Network, each: int) -> tuple[np.ndarray, np.ndarray]:
    """Claims and texts: for every claim many of the nearest texts, and ever fewer further down."""
    texts, wordings = (embed(encoder, tokens) for tokens in data.for_encoder)
    minable = np.flatnonzero(data.minable)
    centre = texts.mean(0)
    texts = torch.nn.functional.normalize(texts[on_device(minable)] - centre, dim=1)
    deepest = min(_DEEPEST_RANK, len(minable))
    weights = 1 / (np.arange(deepest) + 60)
    claims, found = [], []
    for part in np.array_split(np.flatnonzero(data.mined_share), 64):
        queries = wordings[on_device(data.any_wording(part))] - centre
        nearest = (queries @ texts.T).topk(deepest).indices.cpu().numpy()
        for claim, ranked in zip(part, nearest, strict=True):
            count = round(each * data.mined_share[claim])
            near = data.random.choice(ranked, count, replace=False, p=weights / weights.sum())
            found.append(minable[[*near, *data.random.integers(len(minable), size=count // 16)]])
            claims.append(np.full(len(found[-1]), claim))
    return np.concatenate(claims), np.concatenate(found)


def teach(data: Prepared, teacher: Network, claim: np.ndarray, text: np.ndarray) -> Pairs:
    return Pairs(claim, text, data.read(teacher, claim, text).softmax(1).cpu().numpy())


def tune_encoder(data: Prepared, encoder: Network, pairs: Pairs, steps: int) -> None:
    order = np.argsort(pairs.claim, kind="stable")
    relevance = pairs.relevance
    groups = np.split(order, np.flatnonzero(np.diff(pairs.claim[order])) + 1)
    groups = [rows for rows in groups if len(rows) >= _ENCODER_TEXTS and relevance[rows].sum() > 3]
    half = _ENCODER_TEXTS // 2

    def draw() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chosen = []
        for group in data.random.choice(len(groups), min(_ENCODER_CLAIMS, len(groups)), False):
            rows, noise = groups[group], data.random.gumbel(size=len(groups[group]))
            rows = rows[np.argsort(-2 * np.log(relevance[rows] + 1e-6) - noise)]
            chosen.append([*rows[:half], *data.random.choice(rows[half:], half, replace=False)])
        rows = np.array(chosen)
        wordings = data.any_wording(pairs.claim[rows[:, 0]])
        return pairs.text[rows].ravel(), wordings, block_diag(*relevance[rows][..., None])

    untuned = embed(encoder, data.for_encoder[0])
    fit_encoder(encoder, data.for_encoder, untuned, draw, steps, 1e-4)


def calibrate(data: Prepared, student: Network) -> dict[str, np.ndarray]:
    """A multinomial regression from the logits to the labels of subjects that were held out."""
    pairs = data.held_out
    logits = data.read(student, pairs.claim, pairs.text).cpu().numpy()
    classes = np.tile(np.arange(3), len(logits))
    model = LogisticRegression(max_iter=1000)
    model.fit(np.repeat(logits, 3, axis=0), classes, sample_weight=pairs.target.ravel())
    weight = model.coef_[:, np.argsort(student.label_order)]
    return {
        "calibration.weight": np.ascontiguousarray(weight, np.float32),
        "calibration.bias": model.intercept_.astype(np.float32),
    }


def train_teacher(data: Prepared, passes: float) -> Network:
    """Most labelled pairs are plainly unrelated. A quick small model picks out the hard ones."""
    scout = Network(data.folder / "stance")
    fit_stance(scout, data.for_stance, data.varied(data.labelled(1)), 256, 1e-4, data.random)
    data.favour_hard_negatives(teach(data, scout, data.pairs.claim, data.pairs.text).target)
    teacher = Network(data.folder / "teacher")
    fit_stance(teacher, data.for_stance, data.varied(data.labelled(passes)), 128, 2e-5, data.random)
    return teacher


def readings(data: Prepared, teacher: Network, plan: Plan) -> Pairs:
    """Half are mined by a tuned encoder, which finds what the student will be shown in use."""
    encoder = Network(data.folder / "encoder")
    taught = teach(data, teacher, *mine(data, encoder, plan.mined_each))
    tune_encoder(data, encoder, taught + data.labelled(1), plan.encoder_steps // 3)
    return taught + teach(data, teacher, *mine(data, encoder, plan.mined_each))


def train_student(data: Prepared, taught: Pairs, passes: int) -> Network:
    student = Network(data.folder / "stance")
    each = [data.varied(taught + data.labelled(0.7)) for _ in range(passes)]
    joined = tuple(map(np.concatenate, zip(*each, strict=True)))
    fit_stance(student, data.for_stance, joined, 512, 1.5e-4, data.random)
    return student


def distil(data: Prepared, out: Path, plan: Plan) -> None:
    torch.manual_seed(0)
    taught = readings(data, train_teacher(data, plan.teacher_passes), plan)
    encoder = Network(data.folder / "encoder")
    tune_encoder(data, encoder, taught + data.labelled(1), plan.encoder_steps)
    save(encoder.round_to_adapter(), "encoder", out / "claims.safetensors")
    student = train_student(data, taught, plan.student_passes)
    arrays = student.round_to_adapter() | calibrate(data, student)
    save(arrays, "stance", out / "stance.safetensors")


if __name__ == "__main__":
    distil(Prepared(Path(sys.argv[1])), Path(sys.argv[2]), Plan())
