"""Unpack compressed files and archives to temporary files, within a limit on size."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from claimscope.corpus import limits
from claimscope.corpus.inputs import CUT, InputFile, reading
from claimscope.corpus.names import companions, suffix_of, wanted
from claimscope.errors import ClaimscopeError
from claimscope.files import explaining_full_disk

_DECOMPRESSORS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\x00": "lzma",
    rb"\x28\xb5\x2f\xfd": "compression.zstd",
}
# Office documents are zip files too, known by a member.
_OFFICE = {
    "word/document.xml": ".docx",
    "xl/workbook.xml": ".xlsx",
    "xl/workbook.bin": ".xlsb",
    "ppt/presentation.xml": ".pptx",
}


def unpack(file: InputFile, *, may_be_cut: bool = False) -> Iterator[InputFile]:
    """The file itself, or the files packed in it. Content decides, whatever the extension.

    A stream that ends early is refused, unless the caller will heed ``is_cut``.
    """
    for inner in _Unpacker(file).unpack(file, depth=0):
        if inner.is_cut and not may_be_cut:
            raise inner.damaged(CUT)
        yield inner


class _Unpacker:
    def __init__(self, file: InputFile) -> None:
        self._name = file.name
        self._limit = self._room = limits.unpacked_bytes(file.path.stat().st_size)

    def unpack(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        head = file.head(512)
        if head.startswith((b"PK\3\4", b"PK\5\6")):
            open_up = self._unzip
        elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head:
            open_up = self._untar
        elif _decompressor(head):
            open_up = self._decompress
        else:
            yield file
            return
        if file.is_cut:
            raise file.damaged(CUT)
        if depth > limits.ARCHIVE_DEPTH:
            raise ClaimscopeError(f"{file.name} is packed too many times over. Unpack it first.")
        with TemporaryDirectory(dir=file.scratch) as folder:
            for inner in open_up(file, Path(folder)):
                if inner.path == file.path:
                    yield inner
                else:
                    yield from self.unpack(inner, depth + 1)

    def _decompress(self, file: InputFile, folder: Path) -> Iterator[InputFile]:
        module = import_module(str(_decompressor(file.head(16))))
        settings: dict[str, Any] = {}
        if hasattr(module, "DecompressionParameter"):  # Reddit dumps use Zstandard's long window.
            settings["options"] = {module.DecompressionParameter.window_log_max: 31}
        inner = replace(file, path=folder / "unpacked")
        with reading(file), module.open(file.path, "rb", **settings) as stream:
            try:
                self._copy(stream, inner.path)
            except EOFError:
                inner.is_cut = True
        yield inner

    def _unzip(self, file: InputFile, folder: Path) -> Iterator[InputFile]:
        from zipfile import ZipFile

        with reading(file):
            archive = ZipFile(file.path)
        with archive:
            members = [member for member in archive.infolist() if member.filename[-1:] != "/"]
            sizes = {member.filename: member.file_size for member in members}
            suffix = next((suffix for member, suffix in _OFFICE.items() if member in sizes), None)
            if {"mimetype", "content.xml"} <= sizes.keys():
                with reading(file), archive.open("mimetype") as kind:
                    suffix = ".ods" if b"spreadsheet" in kind.read(100) else ".odt"
            if suffix:
                self._check(sum(sizes.values()))
                yield replace(file, suffix=suffix)
            elif any(member.flag_bits & 1 for member in members):
                raise ClaimscopeError(f"{file.name} has a password. Unpack it first.")
            elif len(sizes) < len(members):
                raise ClaimscopeError(f"{file.name} holds two files of one name. Unpack it first.")
            else:
                yield from self._members(file, folder, sizes, archive.open)

    def _untar(self, file: InputFile, folder: Path) -> Iterator[InputFile]:
        import tarfile

        with reading(file), tarfile.open(file.path, "r:") as archive:
            members = {str(PurePosixPath(m.name)): m for m in archive if m.isfile()}
            # tarfile takes a missing or broken header for the end of the archive.
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(512) != bytes(512):
                raise file.damaged("the archive ends early", f"byte {archive.offset:,}")
        with tarfile.open(file.path, "r:") as archive:
            sizes = {name: member.size for name, member in members.items()}
            yield from self._members(
                file, folder, sizes, lambda name: archive.extractfile(members[name])
            )

    def _members(
        self, file: InputFile, folder: Path, sizes: dict[str, int], extract: Callable[[str], Any]
    ) -> Iterator[InputFile]:
        """Members get names of our own on disk, so that none can point outside the folder."""
        names = wanted(sizes)
        if not names:
            raise ClaimscopeError(f"{file.name} holds no files.")
        self._check(sum(sizes[name] for name in names))
        for name in names:
            inner = replace(
                file,
                name=f"{file.name}/{name}",
                path=folder / "member",
                suffix=suffix_of(name),
                collected=file.collected or len(names) > 1,
            )
            needed = {name: inner.path}
            for companion in companions(name):
                (folder / companion).unlink(missing_ok=True)
                beside = str(PurePosixPath(name).parent / companion)
                if beside in sizes:
                    needed[beside] = folder / companion
            for member, target in needed.items():
                with reading(inner), extract(member) as stream:
                    self._copy(stream, target)
            yield inner

    def _copy(self, stream: BufferedIOBase, target: Path) -> None:
        target.unlink(missing_ok=True)  # Rows read from the last file here may still map it.
        with explaining_full_disk(Path(gettempdir())), target.open("wb") as copy:
            while block := stream.read1(2**20):
                self._check(len(block))
                self._room -= len(block)
                copy.write(block)

    def _check(self, size: int) -> None:
        if size > self._room:
            raise ClaimscopeError(
                f"{self._name} unpacks to more than {self._limit // 2**20:,} MB, far more than "
                "real text of its size does. If you trust it, unpack it first."
            )


def _decompressor(head: bytes) -> str | None:
    return next((name for magic, name in _DECOMPRESSORS.items() if re.match(magic, head)), None)
