"""Moving a whole draft into its study, in a way that can be stopped and taken up again."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from claimscope.errors import ClaimscopeError
from claimscope.files import file_sha256, flush_to_disk, in_use, replacing
from claimscope.progress import log
from claimscope.study.ownership import digest
from claimscope.study.schema import CODEBOOK, DRAFT, FIRST_DRAFT, JOURNAL, kept_copy


@dataclass(frozen=True)
class Journal:
    """Once this is written, the draft is the study, however much of it has been moved."""

    draft: Path
    removed: list[str]
    expected: dict[str, str | None]  # The ``digest`` of each file that may be replaced or removed.

    @classmethod
    def find(cls, study: Path) -> Self | None:
        for draft in (study / DRAFT, study / FIRST_DRAFT):
            try:
                time = (draft / JOURNAL).stat().st_mtime
                record = json.loads((draft / JOURNAL).read_bytes())
            except FileNotFoundError, NotADirectoryError:
                continue
            if isinstance(record, dict):
                return cls(draft, **record)
            # Release 0.1.0 listed only what to remove.
            there = [name for name in (*record, *drafted(draft)) if (study / name).exists()]
            older = [name for name in there if (study / name).stat().st_mtime <= time]
            return cls(draft, record, {name: digest(study / name) for name in older})
        return None

    def write(self) -> None:
        for name in drafted(self.draft):
            flush_to_disk(self.draft / name)
        with replacing(self.draft / JOURNAL) as file:
            record = {"removed": self.removed, "expected": self.expected}
            file.write_text(json.dumps(record), encoding="utf-8")

    def replay(self) -> None:
        """Safe to repeat. A file that cannot be replaced is named after the others are moved."""
        held = []
        for name in (*self.removed, *drafted(self.draft)):
            try:
                self._install(name)
            except PermissionError:
                held.append(name)
        if held:
            raise ClaimscopeError(
                f"{in_use(self.draft.parent / held[0])} Its new version is kept, and the next "
                "command will put it in place."
            )
        shutil.rmtree(self.draft, ignore_errors=True)

    def _install(self, name: str) -> None:
        new, target = self.draft / name, self.draft.parent / name
        if digest(target) not in (None, self.expected.get(name)):
            if name == CODEBOOK:
                log.warning("%s was saved meanwhile. Its edits apply from the next run.", name)
                new.unlink()
                return
            self._set_aside(name)
        if name in self.removed:
            target.unlink(missing_ok=True)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)

    def _set_aside(self, name: str) -> None:
        file = self.draft.parent / name
        copy = self.draft.parent / kept_copy(name, file_sha256(file))
        copy.parent.mkdir(exist_ok=True)
        file.replace(copy)
        log.warning("%s may hold changes of yours, so it is kept as %s.", name, copy)


def drafted(draft: Path) -> list[str]:
    files = (file for file in draft.rglob("*") if file.is_file() and file.name != JOURNAL)
    return sorted(file.relative_to(draft).as_posix() for file in files)
