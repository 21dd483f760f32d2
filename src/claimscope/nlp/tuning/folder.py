"""A tuned model's folder: where it may go, and its record and card."""

import json
from pathlib import Path
from typing import Any

from claimscope.errors import ClaimscopeError, option

FORMAT_VERSION = 1
RECORD = "finetune.json"


def check_free(path: Path) -> None:
    """Studies refer to their encoder's folder, so not even an earlier model is replaced."""
    if path.exists() and (path.is_file() or any(path.iterdir()) or path.samefile(".")):
        raise ClaimscopeError(
            f"{path} exists, and is left as it is. Give {option('output')} a new folder."
        )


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
