"""Text files as UTF-8."""

import codecs
import re
import shutil
from contextlib import suppress
from pathlib import Path

from claimscope.corpus import limits
from claimscope.corpus.inputs import InputFile, Request
from claimscope.corpus.options import KeptEncoding
from claimscope.errors import ClaimscopeError
from claimscope.files import explaining_full_disk
from claimscope.progress import log

_BLOCK = 2**20
# A few accents cannot tell one Latin code page from the next, so then the commonest stands.
_COMMON = "utf-8 utf-16 utf-16-le utf-16-be utf-32 cp1252 mac-roman cp1251 cp932 gb18030 cp949"


def as_utf8(file: InputFile, request: Request, may_be_cut: bool = False) -> Path:
    """The file itself if it is UTF-8, else a copy that is. A cut one may end in half a letter."""
    encoding = _given_encoding(file, request)
    # The commands that read a codebook, sheet or list have no option for its encoding.
    advice = "save it as UTF-8" if request.any_table else f"give {request.option('encoding')}"
    if encoding is None:
        if (sample := _first_block_not_utf8(file, may_be_cut)) is None:
            return file.path
        encoding = _detect(sample)
        if not encoding.lower().startswith("utf"):
            log.warning("%s is read as %s. If letters look wrong, %s.", file.name, encoding, advice)
    copy = file.scratch / "utf-8"
    copy.unlink(missing_ok=True)  # Rows read from the last file here may still map it.
    try:
        with (
            explaining_full_disk(file.scratch.parent),
            file.path.open(encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(text, target)
    except UnicodeError:
        line = copy.read_bytes().count(b"\n") + 1
        raise ClaimscopeError(
            f"{file.name} is not {encoding} text, at or after line {line:,}. If it is not damaged "
            f"or cut off, {advice}."
        ) from None
    return copy


def whole_text(file: InputFile, request: Request) -> str:
    """For formats that cannot be read a piece at a time."""
    check_whole(file, file.path.stat().st_size)
    return as_utf8(file, request).read_text(encoding="utf-8-sig")


def check_whole(file: InputFile, size: int) -> None:
    if size > limits.RECORD_BYTES:
        raise ClaimscopeError(
            f"{file.name} has a record or document over the limit of "
            f"{limits.RECORD_BYTES // 2**20} MB. Split it, or export it in parts."
        )


def glimpse(file: InputFile, request: Request) -> str:
    """The start of a text file, to tell its format by."""
    head = file.head(2**18)
    encoding = _given_encoding(file, request) or (_detect(head) if _is_wide(head) else "utf-8")
    return head.decode(encoding, errors="replace").lstrip("\ufeff")


def _given_encoding(file: InputFile, request: Request) -> str | None:
    encoding = request.options.encoding
    # ISO 2022 passes for ASCII, but for its escapes.
    if isinstance(encoding, KeptEncoding) and b"\x1b$" not in file.head():
        with suppress(ClaimscopeError):
            if _first_block_not_utf8(file) is None:
                return None
    return encoding


def _is_wide(head: bytes) -> bool:
    return head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or b"\0" in head[:4]


def _first_block_not_utf8(file: InputFile, may_be_cut: bool = False) -> bytes | None:
    if _is_wide(file.head(4)):
        return file.head()
    plain_so_far, line = True, 1
    with file.path.open("rb") as stream:
        while block := stream.read(_BLOCK) + stream.readline(limits.RECORD_BYTES):
            try:
                plain_so_far &= block.decode().isascii()
            except UnicodeDecodeError as error:
                is_ascii = plain_so_far and block[: error.start].isascii()
                is_cut = may_be_cut and error.reason == "unexpected end of data"
                if is_cut and (file.format == "JSON" or not is_ascii):
                    return None
                # Among good UTF-8 a bad byte is damage, and a code page would garble the rest.
                mended = block.decode(errors="replace")
                bad = mended.count("\ufffd")
                good = len(mended) - len(mended.encode("ascii", "ignore")) - bad
                if plain_so_far and good < bad:
                    return block[max(error.start - 1000, 0) :]
                line += block.count(b"\n", 0, error.start)
                raise file.damaged("a byte is not UTF-8 like the rest", f"line {line:,}") from None
            line += block.count(b"\n")
    return None


def _detect(sample: bytes) -> str:
    import chardet

    few = len(re.findall(rb"[\x80-\xff]", sample[:200_000])) < 200
    among = _COMMON.split() if few else None
    found = chardet.detect(sample, include_encodings=among, prefer_superset=True)
    return found["encoding"] or "utf-8"
