"""Other architectures, through sentence-transformers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError, import_extra
from claimscope.transformer.devices import FLOAT32, float32_only, half_precision, torch_device
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import calibration_texts
from claimscope.transformer.tensors import unit_rows

_LEAST_COSINE = 0.999  # Between a text's vectors in float16 and in float32.


def load_sentence_transformer(files: ModelFiles, purpose: str, device: str | None = None) -> Any:
    """The model in float32. With no ``device`` the library chooses one."""
    library = import_extra("sentence_transformers", "torch", purpose)
    source = files.name if files.revision else str(files.folder)
    load = partial(library.SentenceTransformer, source, revision=files.revision, device=device)
    # Left to itself the library asks the hub about every file, even when all are cached.
    files.find("sentence_bert_config.json")
    try:
        try:
            return load(local_files_only=True).float()
        except OSError, ValueError:
            return load().float()
    except (OSError, ValueError, TypeError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise ClaimscopeError(f"Could not load the model '{files.name}': {reason}") from error


class TorchEncoder:
    def __init__(self, files: ModelFiles, why: str) -> None:
        self._arguments = files, why
        self.name, self.revision, self.fingerprint = files.name, files.identity, files.identity
        device = torch_device()
        load = partial(load_sentence_transformer, files, f"{why} Running it", device or "cpu")
        self._model, self.precision = load(), FLOAT32
        if device and not float32_only():
            checking = calibration_texts()[1::3]
            exact = self.encode(checking)
            self._model.half()
            if (exact * self.encode(checking)).sum(axis=1).min() >= _LEAST_COSINE:
                self.precision = half_precision(device)
            else:
                self._model = load()

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own device."""
        return type(self), self._arguments

    def encode(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self._model.encode(list(texts), show_progress_bar=False))

    def encode_query(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self._model.encode_query(list(texts), show_progress_bar=False))
