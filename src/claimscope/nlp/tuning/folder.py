"""The folder of a tuned model: made whole or not at all, with a record and a card."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from claimscope.errors import ClaimscopeError, option
from claimscope.files import explaining_full_disk, flush_to_disk

FORMAT_VERSION = 1
RECORD = "finetune.json"


def check_free(path: Path) -> None:
    """Studies refer to their encoder's folder, so not even an earlier model is replaced."""
    if path.exists() and (path.is_file() or any(path.iterdir()) or path.samefile(".")):
        raise ClaimscopeError(
            f"{path} exists, and is left as it is. Give {option('output')} a new folder."
        )


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes ``path`` only if the block succeeds."""
    path = path.resolve()
    draft = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    draft.mkdir(parents=True)
    try:
        with explaining_full_disk(path.parent):
            yield draft
            for file in filter(Path.is_file, draft.rglob("*")):
                flush_to_disk(file)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        if path.is_dir():
            path.rmdir()
        draft.rename(path)
    except OSError as error:
        raise ClaimscopeError(
            f"{path} was taken during training, and is left as it is. The model is in {draft}."
        ) from error


def write_record(record: dict[str, Any], folder: Path) -> None:
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    base, examples = record["base"], record["examples"]
    lines = [
        "---\nlibrary_name: sentence-transformers\npipeline_tag: sentence-similarity\n---\n",
        f"# {base['name']}, fine-tuned\n",
        f"Revision {base['revision'][:8]}, trained by claimscope on {examples['trained']:,} "
        f"{examples['kind']}. `{RECORD}` has the settings.",
    ]
    if "model" in examples.get("coder_kinds", []):
        lines.append("Some or all of the examples are model-labelled.")
    if record["scores"]:
        lines.append(f"\n| On {examples['held_out']:,} held out | Before | After |\n|---|--:|--:|")
    for name, score in record["scores"].items():
        lines.append(f"| {name} | {score['before']:.3f} | {score['after']:.3f} |")
    (folder / "README.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
