"""Chats saved as text, as by WhatsApp: a time, a name and a message, which may run over lines."""

import re

from claimscope.corpus.inputs import PROBLEM, SERVICE, Article

_START = re.compile(
    r"\u200e?\[?(?P<day>\d{1,4}[./-]\d\d?[./-]\d{1,4}),? (?P<time>\d\d?[:.]\d\d(?:[:.]\d\d)?)"
    r"(?: ?(?P<half>[AaPp])\.? ?[Mm]\.?)?(?:\]| [-–]) (?:(?P<author>[^:]{1,60}):(?: |$))?"
)
# What stands for a picture or a deleted message. On an iPhone, a direction mark starts it.
_NOTICE = re.compile(r"\u200e.*|<[^<>]+>|This message was deleted|You deleted this message|null")


def is_chat(lines: list[str]) -> bool:
    starts = [_START.match(line) for line in lines[:200] if line]
    named = sum(bool(start and start["author"]) for start in starts)
    # A title may stand above the first message, but so may an article that quotes a few.
    return any(starts[:4]) and named > max(1, len(starts) / (20 if starts[0] else 3))


def messages(lines: list[str]) -> list[Article]:
    found: list[tuple[re.Match[str], list[str]]] = []
    for line in lines:
        if start := _START.match(line):
            found.append((start, [line[start.end() :]]))
        elif found:
            found[-1][1].append(line)
    return [_message(start, "\n".join(text).strip()) for start, text in found]


def _message(start: re.Match[str], text: str) -> Article:
    time = start["time"].replace(".", ":") + (f" {start['half']}m" if start["half"] else "")
    is_notice = not start["author"] or _NOTICE.fullmatch(text)
    return {
        "text": text,
        "date": f"{start['day']} {time}",
        "author": start["author"],
        PROBLEM: SERVICE if is_notice else None,
    }
