"""One call through an official SDK, and what each provider's answer means."""

import json
import os
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..errors import import_extra
from ..retry_after import retry_after
from ..text import clipped
from .reply import ReplyStatus, Stored, Unanswered
from .request import Model, Request

_STOPS: dict[str | None, ReplyStatus] = {
    None: "answered",
    "stop": "answered",
    "eos": "answered",
    "end_turn": "answered",
    "stop_sequence": "answered",
    "length": "truncated",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "content_filter": "refusal",
    "refusal": "refusal",
}
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|string_above_max_length|prompt is too long"
    r"|maximum context length|exceeds? (the )?context (limit|window)|input token count.*exceeds"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|content filtering")
# These come as 429 too, and no wait cures them.
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit_balance_exhausted|spend_limit")
# Some servers cut a prompt to their window and say nothing. No window is smaller than this.
_SMALLEST_WINDOW = 2000
# The SDKs import their parts on first use, which threads must not race to do.
_LOADING = threading.Lock()


@dataclass
class Fault(Exception):
    """A transport fault. `maybe_billed` when the model may have worked on the request."""

    what: str
    maybe_billed: bool = False
    wait: float | None = None


def key_of(model: Model) -> str:
    if not model.key_source:
        return ""
    key = os.environ.get(model.key_source, "").strip()
    if not key or not re.fullmatch(r"[!-~]+", key):
        problem = "holds characters that no key has" if key else "is not set"
        raise Unanswered(f"{model.key_source} {problem}. Set it to the key for {model.url}.")
    return key


def send(request: Request[Any], key: str) -> Stored:
    """Errors are raised without their cause, which would carry the request's headers."""
    model, rest = request.model, dict(request.body)
    with _LOADING:
        sdk = import_extra(model.provider, "judges")
        create = _endpoint(model.provider, model.url, key, model.timeout)
    named = {
        name: rest.pop(name) for name in ("model", "messages", "max_tokens") if name in request.body
    }
    try:
        text = create(**named, extra_body=rest).http_response.text
    except sdk.APIStatusError as error:
        response = error.response
        text = _without(key, response.text)
        return _rejected(request, response.status_code, text, response.headers)
    except sdk.APIConnectionError as error:
        unsent = type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")
        what = "timed out" if isinstance(error, sdk.APITimeoutError) else "connection lost"
        raise Fault("no connection" if unsent else what, maybe_billed=not unsent) from None
    try:
        document = json.loads(_without(key, text))
        stop, said, tokens = (_from_openai if model.provider == "openai" else _from_anthropic)(
            document
        )
        status = _STOPS.get(stop, "malformed")
        note = "" if status == "answered" else f"the model stopped with {stop}"
        if _SMALLEST_WINDOW <= (tokens[0] or 0) < 0.9 * len(request.text.split()):
            status, note = "overflow", f"the server read only {tokens[0]} tokens of the request"
        return Stored(
            request=request.digest,
            status=status,
            text=said.encode(errors="replace").decode(),
            note=note,
            served_by=document.get("model") or "",
            input_tokens=tokens[0],
            output_tokens=tokens[1],
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Fault("HTTP 200 without a completion", maybe_billed=True) from None


@cache
def _endpoint(provider: str, url: str, key: str, timeout: float) -> Any:
    sdk = import_extra(provider, "judges")
    # A key is always given, so that the SDK looks for none of its own. A redirect could take it.
    client = (sdk.OpenAI if provider == "openai" else sdk.Anthropic)(
        api_key=key or "none",
        base_url=url,
        timeout=timeout,
        max_retries=0,
        http_client=sdk.DefaultHttpxClient(follow_redirects=False),
    )
    resource = client.chat.completions if provider == "openai" else client.messages
    return resource.with_raw_response.create


def _without(key: str, text: str) -> str:
    # A short key is a placeholder, such as "none", and may be a word of the reply.
    return text.replace(key, "[key]") if len(key) > 11 else text


def _from_openai(document: Any) -> tuple[str | None, str, list[int | None]]:
    choice, usage = document["choices"][0], document.get("usage") or {}
    message, stop = choice["message"], choice.get("finish_reason")
    if stop == "error":
        raise Fault("the server failed while answering", maybe_billed=True)
    tokens = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
    if tokens[0] and tokens[1]:
        # Some servers count reasoning, which they bill, in the total only.
        tokens[1] = max(tokens[1], (usage.get("total_tokens") or 0) - tokens[0])
    if message.get("refusal"):
        return "refusal", message["refusal"], tokens
    return stop, message.get("content") or "", tokens


def _from_anthropic(document: Any) -> tuple[str | None, str, list[int | None]]:
    usage = document.get("usage") or {}
    texts = [block["text"] for block in document["content"] if block["type"] == "text"]
    read = [usage.get(f"{kind}input_tokens") for kind in ("", "cache_creation_", "cache_read_")]
    tokens = [None if read[0] is None else sum(filter(None, read)), usage.get("output_tokens")]
    return document.get("stop_reason"), "".join(texts[-1:]), tokens


def _rejected(request: Request[Any], code: int, text: str, headers: Mapping[str, str]) -> Stored:
    if code in (408, 409, 429) or code >= 500:
        if not _OUT_OF_CREDIT.search(text):
            raise Fault(f"HTTP {code}", code in (502, 504, 524), retry_after(headers)) from None
    elif code in (400, 413, 422):
        too_long = code == 413 or _TOO_LONG.search(text)
        if too_long or _FILTERED.search(text):
            return Stored(
                request=request.digest,
                status="overflow" if too_long else "refusal",
                note=f"the server rejected the request as {'too long' if too_long else 'unsafe'}",
                input_tokens=0,
                output_tokens=0,
            )
    model = request.model
    if code == 401:  # Its message may repeat part of the key.
        source = model.key_source or 'a variable, and name that in "key_variable"'
        raise Unanswered(f"{model.url}: HTTP 401. Put a valid key in {source}.") from None
    raise Unanswered(
        f'{model.url}: HTTP {code} for the model "{model.name}": {clipped(text, 400)} '
        "Check the model's settings and the account, then run this again."
    ) from None
