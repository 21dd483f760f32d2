"""Other architectures, through sentence-transformers."""

from collections.abc import Sequence
from functools import partial

from claimscope.encoders.protocol import Vectors, unit_rows
from claimscope.errors import ClaimscopeError, import_extra
from claimscope.transformer.hub import ModelFiles


class TorchEncoder:
    def __init__(self, files: ModelFiles, why: str) -> None:
        library = import_extra("sentence_transformers", "torch", f"{why} Running it")
        source = files.name if files.revision else str(files.folder)
        load = partial(library.SentenceTransformer, source, revision=files.revision)
        # Left to itself the library asks the hub about every file, even when all are cached.
        files.find("sentence_bert_config.json")
        try:
            try:
                self._model = load(local_files_only=True)
            except (OSError, ValueError):
                self._model = load()
        except (OSError, ValueError, TypeError, KeyError) as error:
            reason = str(error).partition("\n")[0]
            raise ClaimscopeError(f"Could not load the model '{files.name}': {reason}") from error
        self.name, self.revision = files.name, files.identity
        self.precision = f"{self._model.dtype} on {self._model.device.type}"
        self.fingerprint = f"{files.identity} {self.precision}"

    def encode(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self._model.encode(list(texts), show_progress_bar=False))

    def encode_query(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self._model.encode_query(list(texts), show_progress_bar=False))
