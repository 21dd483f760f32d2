"""Where models run and how exactly, as the user has asked or the machine allows."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from claimscope.errors import ClaimscopeError, import_extra
from claimscope.progress import log
from claimscope.transformer.tensors import Floats

FLOAT32 = "float32"
TRIAL_TEXTS = 4  # On these a GPU must agree with the processor.
# As on a cluster's worker, when the run that it serves has asked for float32.
float32_demanded = ContextVar("float32_demanded", default=False)


def float32_only() -> bool:
    asked = os.environ.get("CLAIMSCOPE_PRECISION") or "auto"
    if asked not in ("auto", FLOAT32):
        raise ClaimscopeError(f"CLAIMSCOPE_PRECISION is '{asked}'. It can be auto or float32.")
    return asked == FLOAT32 or float32_demanded.get()


def torch_device() -> str | None:
    """The PyTorch device to run on, or None for the built-in kernels."""
    asked = _asked_device()
    if not re.fullmatch(r"auto|cpu|torch-cpu|mps|cuda(:\d+)?", asked):
        raise ClaimscopeError(
            f"CLAIMSCOPE_DEVICE is '{asked}'. It can be auto, cpu, cuda, cuda:N, mps or torch-cpu."
        )
    if asked == "cpu" or (asked == "auto" and not (_may_have_gpu() and find_spec("torch"))):
        return None
    if asked == "auto":
        with giving_way("the GPU", ImportError, OSError):  # PyTorch may be there, but broken.
            return next(iter(_gpus(import_module("torch"))), None)
        return None
    if asked not in [*_gpus(import_extra("torch", "torch", "Using a GPU")), "torch-cpu"]:
        raise ClaimscopeError(f"CLAIMSCOPE_DEVICE is '{asked}', but PyTorch finds no such GPU.")
    return asked.removeprefix("torch-")


def _gpus(torch: ModuleType) -> list[str]:
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    gpus = ["cuda", *gpus] if torch.cuda.is_available() else []
    return [*gpus, "mps"] if torch.backends.mps.is_available() else gpus


class WrongResults(RuntimeError):
    def __str__(self) -> str:
        return "its results are wrong, or overflow"


def finite(results: Floats) -> Floats:
    if not np.isfinite(results).all():
        raise WrongResults
    return results


@contextmanager
def giving_way(device: str, *also: type[Exception]) -> Iterator[None]:
    """If the GPU fails, as when it is too old or full, say so and go on after this block."""
    # A build without CUDA asserts that it has none.
    faults: tuple[type[Exception], ...] = (RuntimeError, AssertionError, *also)
    try:
        yield
    except faults as error:
        reason = str(error).strip().partition("\n")[0][:150]
        log.warning("PyTorch failed on %s (%s), so the processor takes over.", device, reason)


def half_precision(device: str) -> str:
    return f"float16 on {device.partition(':')[0]}"


def cached_models[*Keys, Model](
    most: int,
) -> Callable[[Callable[[*Keys], Model]], Callable[[*Keys], Model]]:
    """Keep the ``most`` models that a loader last gave, by its arguments, precision and device."""

    def decorate(load: Callable[[*Keys], Model]) -> Callable[[*Keys], Model]:
        @lru_cache(most)
        def cached(keys: tuple[*Keys], _setting: Hashable) -> Model:
            return load(*keys)

        @wraps(load)
        def loader(*keys: *Keys) -> Model:
            return cached(keys, (float32_only(), _asked_device()))

        return loader

    return decorate


def _asked_device() -> str:
    return os.environ.get("CLAIMSCOPE_DEVICE") or "auto"


def _may_have_gpu() -> bool:
    """Importing PyTorch to ask takes seconds, which a machine with no GPU driver is spared."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi") is not None
