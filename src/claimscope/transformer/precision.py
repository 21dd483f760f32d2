"""Choosing which of a model's layers can run in 8 bits, once per model and processor."""

import zipfile
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.threads import thread_pool
from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.int8 import Int8Linear
from claimscope.transformer.network import Network
from claimscope.transformer.quantize import quantize
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Tokens

Int8Layers = dict[str, Int8Linear]


def choose_int8_layers(
    network: Network, sample: Sequence[Tokens], faithful: Callable[[Int8Layers], bool]
) -> Int8Layers:
    """As many layers as ``faithful`` accepts; the noisiest are the first left in float."""
    fits: dict[str, Future[tuple[Int8Linear, float]]] = {}
    with thread_pool() as threads:

        def observe(name: str, x: Floats) -> Floats:
            layer = network.float_layer(name)
            if Int8Linear.fits(*layer.weight.shape):
                fits[name] = threads.submit(_fit, layer, x.copy())
            return layer(x)

        network.forward(sample, {name: partial(observe, name) for name in network.linear_names})
    noisiest_first = sorted(fits, key=lambda name: -fits[name].result()[1])

    def without(count: int) -> Int8Layers:
        return {name: fits[name].result()[0] for name in noisiest_first[count:]}

    if faithful(without(0)):
        return without(0)
    return without(bisect_left(range(len(fits)), True, 1, key=lambda n: faithful(without(n))))


def _fit(layer: Affine, inputs: Floats) -> tuple[Int8Linear, float]:
    """The layer in 8 bits, and its noise as a share of its output's variance."""
    quantized = quantize(layer, inputs)
    some = np.ascontiguousarray(inputs[:: len(inputs) // 256 + 1])
    exact = layer(some)
    return quantized, float(
        np.mean((quantized(some) - exact) ** 2) / (exact.var(axis=0).mean() + 1e-12)
    )


def save_layers(layers: Mapping[str, Int8Linear], path: Path) -> None:
    arrays = {
        f"{name}:{field}": array
        for name, layer in layers.items()
        for field, array in layer._asdict().items()
    }
    # A cache that cannot be written only costs the next run time.
    with suppress(OSError, ClaimscopeError), replacing(path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def load_layers(path: Path) -> Int8Layers | None:
    """The saved layers, or None if the file is absent or fails its checksums."""
    try:
        with np.load(path) as arrays:
            names = {key.partition(":")[0] for key in arrays}
            return {
                name: Int8Linear(*(arrays[f"{name}:{field}"] for field in Int8Linear._fields))
                for name in names
            }
    except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile:
        return None
