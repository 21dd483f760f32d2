"""A checkpoint and a head, ready to run at the fastest precision that stays faithful."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from claimscope.errors import ClaimscopeError
from claimscope.files import user_cache
from claimscope.progress import log
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.instructions import NATIVE
from claimscope.transformer.network import Network
from claimscope.transformer.precision import (
    Int8Layers,
    choose_int8_layers,
    load_layers,
    save_layers,
)
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Inputs, Pieces, Splitter

# Raise this with any change to the numbers that the runtime gives; caches are keyed by it.
_ARITHMETIC_VERSION = 3
_PREPARING = "Preparing %s for this processor. This happens once; a large model takes minutes."


class Head(Protocol):
    """What turns the stack's final states into a result."""

    first_token_only: bool

    def pool(self, states: Floats) -> Floats:
        """One text's states, [tokens, width], as one row, or as several: [rows, columns]."""

    def finish(self, rows: Floats) -> Floats:
        """The results for pooled rows."""

    def sample_inputs(self, texts: list[str]) -> Inputs:
        """Inputs such as this head meets, made from plain texts."""

    def faithful(self, exact: Floats, rounded: Floats) -> bool:
        """Whether results from 8-bit layers are close enough to the float ones."""


class Runtime:
    def __init__(self, checkpoint: Checkpoint, splitter: Splitter, head: Head) -> None:
        self._splitter = splitter
        self._head = head
        self._network = Network(checkpoint, splitter.max_tokens, head.first_token_only)
        self._int8: Int8Layers = {}
        self.precision = "float32"
        stack = f"{checkpoint.identity} {checkpoint.depth}"
        model = f"{stack} {type(head).__name__} {_ARITHMETIC_VERSION}"
        if NATIVE and not _float_only():
            prepared = user_cache() / "models" / f"{_digest(f'{model} {NATIVE.name}')}.npz"
            layers = load_layers(prepared)
            if layers is None:
                log.info(_PREPARING, checkpoint.files.name)
                layers = self._choose_layers()
                save_layers(layers, prepared)
            if layers:
                self._int8 = layers
                total = len(self._network.linear_names)
                self.precision = f"int8 in {len(layers)} of {total} layers ({NATIVE.name})"
        self.fingerprint = _digest(f"{model} {self.precision}")

    def run(self, inputs: Inputs) -> tuple[Floats, NDArray[np.bool_]]:
        """A result per input, and whether each was cut at the model's length limit."""
        pieces = self._splitter(inputs)
        return self.run_pieces(pieces), np.array([text.cut for text in pieces], bool)

    def run_pieces(self, pieces: Sequence[Pieces]) -> Floats:
        """The rows of every input, one input after another."""
        return self._results(pieces, self._int8)

    def _results(self, pieces: Sequence[Pieces], int8: Int8Layers) -> Floats:
        return self._head.finish(self._network.run(pieces, self._head.pool, int8))

    def _choose_layers(self) -> Int8Layers:
        lines = calibration_texts()
        fitting, checking = (
            self._splitter(self._head.sample_inputs(_with_short_and_long(part)))
            for part in (lines[::3] + lines[2::3], lines[1::3])
        )

        @cache
        def exact() -> Floats:
            return self._results(checking, {})

        def faithful(layers: Int8Layers) -> bool:
            return self._head.faithful(exact(), self._results(checking, layers))

        return choose_int8_layers(self._network, fitting, faithful)


def calibration_texts() -> list[str]:
    """Invented sentences on unrelated subjects, in many styles."""
    return (files("claimscope.transformer") / "calibration.txt").read_text("utf-8").splitlines()


def _with_short_and_long(lines: list[str]) -> list[str]:
    words = " ".join(lines).split()
    return [*lines, *words[::50], *(" ".join(lines[n : n + 5]) for n in range(0, len(lines), 12))]


def _float_only() -> bool:
    asked = os.environ.get("CLAIMSCOPE_PRECISION") or "auto"
    if asked not in ("auto", "float32"):
        raise ClaimscopeError(f"CLAIMSCOPE_PRECISION is '{asked}'. It can be auto or float32.")
    return asked == "float32"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
