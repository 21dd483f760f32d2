"""Asking a chat model: on an OpenAI-compatible server, or as a Python function."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

lazy import openai

from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing

Messages = list[dict[str, str]]
type Chat = Callable[[Messages], str]

KEY_VARIABLE = "CLAIMSCOPE_API_KEY"
FAILURES_IN_A_ROW = 3
_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_TIMEOUT, _RETRIES = 120, 3
_MOST_TOKENS = 2000  # A reasoning model's thoughts count towards this.


class ChatError(Exception):
    """One request failed. The message is safe to store: it holds no address or key."""


def server_address(url: str, keyword: str) -> str:
    """The base of the API, from that or from the address of its chat completions."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.username:
        raise ClaimscopeError(
            f"{option(keyword)} must look like http://localhost:8080/v1, with no user name "
            f"or password. Put a key in the {KEY_VARIABLE} variable."
        )
    path = (parts.path.rstrip("/") or "/v1").removesuffix("/chat/completions")
    return urlunsplit(parts._replace(path=path))


def is_this_machine(address: str) -> bool:
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")


class Server:
    """A ``Chat`` that counts its ``requests``, retries included, and makes at most ``budget``."""

    def __init__(self, model: str, address: str, budget: float = float("inf")) -> None:
        self.requests, self._budget, self._model = 0, budget, model
        self._settings: dict[str, Any] = {"temperature": 0, "max_completion_tokens": _MOST_TOKENS}
        self._key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        base, _, query = address.partition("?")
        # No redirects, and no proxy for this machine: texts and key go only where the user said.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not is_this_machine(address),
            event_hooks={"request": [self._before_sending]},
        )
        self._client = openai.OpenAI(
            base_url=base,
            default_query=dict(part.partition("=")[::2] for part in query.split("&") if part),
            api_key=self._key,
            timeout=_TIMEOUT,
            http_client=http,
        )

    def __call__(self, messages: Messages) -> str:
        if self.requests >= self._budget:
            raise ChatError("the budget of requests is spent")
        retries = int(min(_RETRIES, self._budget - self.requests - 1))
        completions: Any = self._client.with_options(max_retries=retries).chat.completions
        try:
            reply = completions.create(model=self._model, messages=messages, **self._settings)
            answer, ending = reply.choices[0].message.content, reply.choices[0].finish_reason
        except openai.APIStatusError as error:
            # Reasoning models refuse a temperature, and older servers the limit's newer name.
            if refused := [name for name in self._settings if name in error.message]:
                del self._settings[refused[0]]
                return self(messages)
            raise ChatError(f"the server answered with status {error.status_code}") from error
        except openai.APIConnectionError as error:
            raise ChatError("the server could not be reached or did not answer") from error
        except (openai.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ChatError("the server's answer was not a chat completion") from error
        if ending in ("length", "content_filter"):
            raise ChatError("the server's answer was cut short")
        return str(answer or "")

    def _before_sending(self, request: Any) -> None:
        """The client adds keys and headers from OPENAI_ variables, which are for another server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        request.headers["Authorization"] = f"Bearer {self._key}"
        self.requests += 1


@dataclass
class CachedChat:
    """Keeps each answer under ``folder``, and gives up on a model that keeps failing.

    A user's function has no ``identity`` that would tell it from another, so it is always asked.
    """

    chat: Chat
    folder: Path
    identity: list[str | None] | None
    usable: Callable[[str], object] = (
        bool  # Others are not kept, so a mended server is asked again.
    )
    asked: int = 0
    failures: int = 0  # In a row.

    def __call__(self, messages: Messages) -> str:
        key = hashlib.sha256(json.dumps([self.identity, messages]).encode()).hexdigest()[:32]
        path = self.folder / f"{key}.txt"
        if self.identity and path.exists() and path.stat().st_size:
            return path.read_text(encoding="utf-8", errors="replace")
        if self.failures >= FAILURES_IN_A_ROW:
            raise ChatError(f"not sent, after {FAILURES_IN_A_ROW} failures in a row")
        self.asked += 1
        self.failures += 1
        try:
            answer = self.chat(messages).encode(errors="replace")
        except ChatError:
            raise
        except Exception as error:  # Whatever goes wrong in a model, the work so far must be kept.
            raise ChatError(f"the model raised {type(error).__name__}") from error
        if not answer.strip():
            raise ChatError("the answer held no text")
        self.failures = 0
        if self.usable(answer.decode()):
            with replacing(path) as temporary:
                temporary.write_bytes(answer)
        return answer.decode()


def without_thoughts(answer: str) -> str:
    return answer.rpartition("</think>")[2]
