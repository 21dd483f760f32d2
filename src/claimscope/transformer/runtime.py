"""A checkpoint and a head, ready to run at the fastest precision that stays faithful."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from claimscope.files import user_cache
from claimscope.kernels.instructions import NATIVE
from claimscope.kernels.trust import passes
from claimscope.progress import log
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import (
    FLOAT32,
    TRIAL_TEXTS,
    WrongResults,
    finite,
    float32_only,
    giving_way,
    half_precision,
    torch_device,
)
from claimscope.transformer.network import Network, Pool
from claimscope.transformer.plain import FLOAT_KERNELS, INT8_KERNELS
from claimscope.transformer.precision import (
    Int8Layers,
    choose_int8_layers,
    load_layers,
    save_layers,
)
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Inputs, ModelTokenizer, Tokens

# Raise this with any change to the numbers that the runtime gives; caches are keyed by it.
_ARITHMETIC_VERSION = 3
_PREPARING = "Preparing %s for this processor. This happens once; a large model takes minutes."

Stack = Callable[[Sequence[Tokens], Pool], Floats]


class _Prepared(NamedTuple):
    stack: Stack
    bits: Literal[8, 16, 32] = 32
    precision: str = FLOAT32
    device: str | None = None


class Head(Protocol):
    """What turns the stack's final states into a result."""

    first_token_only: bool

    def pool(self, states: Floats) -> Floats:
        """One text's states, [tokens, width], as one row, or as several: [rows, columns]."""

    def finish(self, rows: Floats) -> Floats:
        """The results for pooled rows."""

    def sample_inputs(self, texts: list[str]) -> Inputs:
        """Inputs such as this head meets, made from plain texts."""

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        """Whether results in 8 or 16 bits are close enough to those in float32."""


class Runtime:
    """``fingerprint`` names the model, the head and any ``settings`` on any machine.

    ``bits`` is the width of the narrowest numbers that it runs in here, and ``precision`` says
    so in the words that studies and caches record. Both change if a GPU fails, as the processor
    then takes over.
    """

    def __init__(
        self, checkpoint: Checkpoint, tokenizer: ModelTokenizer, head: Head, settings: str = ""
    ) -> None:
        self._checkpoint, self._tokenizer, self._head = checkpoint, tokenizer, head
        stack = f"{checkpoint.identity} {checkpoint.depth}"
        self.fingerprint = _digest(f"{stack} {type(head).__name__} {_ARITHMETIC_VERSION}{settings}")
        self._float32_only, self._changing_over = float32_only(), Lock()
        device = torch_device()
        self._prepared = (device and self._on_device(device)) or self._on_processor()

    @property
    def bits(self) -> int:
        return self._prepared.bits

    @property
    def precision(self) -> str:
        return self._prepared.precision

    def run(self, inputs: Inputs) -> tuple[Floats, NDArray[np.bool_]]:
        """A result per input, and whether each was cut at the model's length limit."""
        tokens = self._tokenizer(inputs)
        return self.run_tokens(tokens), np.array([text.cut for text in tokens], bool)

    def run_tokens(self, tokens: Sequence[Tokens]) -> Floats:
        """The rows of every input, one input after another."""
        if (prepared := self._prepared).device:
            with giving_way(prepared.device):
                return finite(self._results(prepared.stack, tokens))
            with self._changing_over:
                if self._prepared.device:
                    self._prepared = self._on_processor()
        return self._results(self._prepared.stack, tokens)

    def _results(self, stack: Stack, tokens: Sequence[Tokens]) -> Floats:
        return self._head.finish(stack(tokens, self._head.pool))

    def _on_device(self, device: str) -> _Prepared | None:
        from claimscope.transformer.torch_network import TorchNetwork

        head, checking = self._head, self._sample(calibration_texts()[1::3])
        few = checking[:TRIAL_TEXTS]
        with giving_way(device):
            limit = self._tokenizer.max_tokens
            network = TorchNetwork(self._checkpoint, limit, head.first_token_only, device)
            expected = self._results(_with_layers(self._network(), {}), few)
            if not head.faithful(expected, self._results(network.run, few)):
                raise WrongResults
            if not self._float32_only:
                exact = self._results(network.run, checking)
                network.load(half=True)
                if head.faithful(exact, self._results(network.run, checking)):
                    return _Prepared(network.run, 16, half_precision(device), device)
                network.load(half=False)
            return _Prepared(network.run, device=device)
        return None

    def _network(self) -> Network:
        return Network(self._checkpoint, self._tokenizer.max_tokens, self._head.first_token_only)

    def _on_processor(self) -> _Prepared:
        network = self._network()
        if self._float32_only or not (NATIVE and passes(FLOAT_KERNELS) and passes(INT8_KERNELS)):
            return _Prepared(_with_layers(network, {}))
        prepared = user_cache() / "models" / f"{_digest(f'{self.fingerprint} {NATIVE.name}')}.npz"
        layers = load_layers(prepared)
        if layers is None:
            log.info(_PREPARING, self._checkpoint.files.name)
            layers = self._choose_layers(network)
            save_layers(layers, prepared)
        precision = f"int8 in {len(layers)} of {len(network.linear_names)} layers ({NATIVE.name})"
        stack = _with_layers(network, layers)
        return _Prepared(stack, 8, precision) if layers else _Prepared(stack)

    def _choose_layers(self, network: Network) -> Int8Layers:
        lines = calibration_texts()
        fitting, checking = self._sample(lines[::3] + lines[2::3]), self._sample(lines[1::3])

        @cache
        def exact() -> Floats:
            return self._results(_with_layers(network, {}), checking)

        def faithful(layers: Int8Layers) -> bool:
            quantized = self._results(_with_layers(network, layers), checking)
            return self._head.faithful(exact(), quantized)

        return choose_int8_layers(network, fitting, faithful)

    def _sample(self, lines: list[str]) -> list[Tokens]:
        return self._tokenizer(self._head.sample_inputs(_with_short_and_long(lines)))


def _with_layers(network: Network, layers: Int8Layers) -> Stack:
    return lambda tokens, pool: network.run(tokens, pool, layers)


def calibration_texts() -> list[str]:
    """Invented sentences on unrelated subjects, in many styles."""
    return (files("claimscope.transformer") / "calibration.txt").read_text("utf-8").splitlines()


def _with_short_and_long(lines: list[str]) -> list[str]:
    words = " ".join(lines).split()
    return [*lines, *words[::50], *(" ".join(lines[n : n + 5]) for n in range(0, len(lines), 12))]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
