"""Refuse a workbook whose few cells lie so far apart that their grid would fill the memory."""

import re
from zipfile import ZipFile, is_zipfile

from claimscope.corpus import limits
from claimscope.corpus.inputs import InputFile
from claimscope.errors import ClaimscopeError


def check_extent(file: InputFile) -> None:
    if not is_zipfile(file.path):
        return
    with ZipFile(file.path) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,8})"', sheet.read(4096))
            if not corner:
                continue
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
            if columns * int(corner[2]) > limits.SHEET_CELLS:
                raise ClaimscopeError(
                    f"A sheet in {file.name} reaches to cell {(corner[1] + corner[2]).decode()}, "
                    f"over the limit of {limits.SHEET_CELLS:,} cells. Delete the stray cells, or "
                    "save the table as CSV."
                )
