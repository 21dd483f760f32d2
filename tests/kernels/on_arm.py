"""For `.ci/arm`: on x86 this saves the default models' results, and on Arm it compares its own.

python -m tests.kernels.on_arm FOLDER

The x86 run also prepares Arm's 8-bit layers, which is too slow under qemu.
"""

import os
import platform
import sys
from pathlib import Path

import numpy as np

from tests.kernels.emulation import pretend

CLAIM = "The quarry should be kept as a park."
TEXTS = [  # Invented.
    "Residents want the old quarry to stay a park.",
    "The quarry should not be kept as a park, the mayor said.",
    "The ferry was late again, so the market opened without fish.",
    "Ça coûte 12,50 € 🚲",
]


def results(precision):
    from claimscope.encoders.sentence import load_claim_encoder
    from claimscope.matching.stance import load_judge

    os.environ["CLAIMSCOPE_PRECISION"] = precision
    encoder, judge = load_claim_encoder(), load_judge()
    print(platform.machine(), encoder.precision, "and", judge.model.precision, flush=True)
    assert ("Arm" in encoder.precision and "Arm" in judge.model.precision) == (precision == "auto")
    return encoder.encode(TEXTS), judge.judge([CLAIM] * len(TEXTS), TEXTS)


def save(folder):
    pretend("dotprod")
    results("auto")
    np.savez(folder / "x86.npz", *results("float32"))


def compare(folder):
    from claimscope.kernels import simd, trust

    sys.executable, trust._MOST_SECONDS = str(folder / "python"), None  # Checks go through qemu.
    simd.padded_zeros(1, 1)  # Refused unless the vector operations pass.
    vectors, stances = np.load(folder / "x86.npz").values()
    for precision, least_cosine, most_shift in (("auto", 0.996, 0.05), ("float32", 0.99999, 1e-4)):
        found = results(precision)
        cosine, shift = (found[0] * vectors).sum(axis=1).min(), abs(found[1] - stances).max()
        print(f"Beside float32 on x86: cosines from {cosine:.6f}, probabilities within {shift:.6f}")
        assert cosine > least_cosine and shift < most_shift


if __name__ == "__main__":
    (compare if platform.machine() == "aarch64" else save)(Path(sys.argv[1]))
