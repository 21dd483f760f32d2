"""Chats saved as text, as by WhatsApp: a time, a name and a message, which may run over lines."""

import re

from claimscope.corpus.inputs import PROBLEM, SERVICE, Article

_START = re.compile(
    r"\u200e?\[?(?P<day>\d{1,4}[./-]\d\d?[./-]\d{1,4}),? (?P<time>\d\d?[:.]\d\d(?:[:.]\d\d)?)"
    r"(?: ?(?P<half>[AaPp])\.? ?[Mm]\.?)?(?:\]| [-–]) "
    r"(?:(?P<author>[^:]{1,60}(?=:(?: |$))|(?<=\] )\S+(?: \S+){0,2}$):? ?)?"
)
# What DiscordChatExporter writes below a message, and below the chat.
_AFTER = re.compile(r"(?ms)^(\{(Attachments|Embed|Reactions|Stickers)\}|=+\nExported .*)$.*")
# What stands for a picture or a deleted message. On an iPhone, a direction mark starts it.
_NOTICE = re.compile(r"\u200e.*|<[^<>]+>|This message was deleted|You deleted this message|null")


def is_chat(lines: list[str]) -> bool:
    starts = [_START.match(line) for line in lines[:200] if line]
    # A name without a colon needs a message below it.
    pairs = zip(starts, [*starts[1:], None], strict=False)
    named = sum(bool(s and s["author"] and (s[0].rstrip()[-1] == ":" or not n)) for s, n in pairs)
    # A title may stand above the first message, but so may an article that quotes a few.
    if starts and (starts[0] or lines[0].startswith("=" * 60)):
        return named > max(1, len(starts) / 20)
    return any(starts[:4]) and named > max(1, len(starts) / 3)


def messages(lines: list[str]) -> list[Article]:
    found: list[tuple[re.Match[str], list[str]]] = []
    for line in lines:
        if start := _START.match(line):
            found.append((start, [line[start.end() :]]))
        elif found:
            found[-1][1].append(line)
    return [_message(start, _AFTER.sub("", "\n".join(text)).strip()) for start, text in found]


def _message(start: re.Match[str], text: str) -> Article:
    time = start["time"].replace(".", ":") + (f" {start['half']}m" if start["half"] else "")
    is_notice = not start["author"] or _NOTICE.fullmatch(text)
    return {
        "text": text,
        "date": f"{start['day']} {time}",
        "author": start["author"],
        PROBLEM: SERVICE if is_notice else None,
    }
