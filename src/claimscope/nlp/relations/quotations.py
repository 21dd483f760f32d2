"""Where a text's direct quotations lie, however many sentences they run across."""

import re

from claimscope.nlp.text.sentences import Span

_MARK = re.compile(r"""``|''|["“”‘’'«»]""")
_LONGEST = 3000  # Characters. A mark that is not closed by then was a slip.


def quotation_spans(text: str) -> list[Span]:
    """The outermost quotations, marks included.

    A quotation of several paragraphs opens each and closes only the last, so an opening mark
    after the end of a sentence carries an open quotation on.
    """
    spans: list[Span] = []
    start, latest, is_single = -1, 0, False
    for mark in _MARK.finditer(text):
        before, after = text[mark.start() - 1 : mark.start()], text[mark.end() : mark.end() + 1]
        single = mark[0] in "‘’'"
        opens = mark[0] in ("“", "‘", "«", "``") or (
            mark[0] in "\"'" and (not before.strip() or before in "([:—–") and bool(after.strip())
        )
        if single and (before.isalnum() if opens else after.isalnum()):
            continue  # An apostrophe.
        if start >= 0 and mark.start() - latest > _LONGEST:
            start = -1
        if opens and (start < 0 or (is_single and not single)):
            start, latest, is_single = mark.start(), mark.start(), single
        elif start < 0 or single != is_single:
            continue
        elif opens:
            runs_on = text[max(mark.start() - 8, 0) : mark.start()].rstrip()[-1:] in ".!?…"
            start, latest = start if runs_on else mark.start(), mark.start()
        elif not (single and before == "s" and after == " "):  # As in "the farmers' union".
            spans.append((start, mark.end()))
            start = -1
    return spans
