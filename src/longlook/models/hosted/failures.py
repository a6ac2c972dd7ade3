"""Turn what a client library raised into one line: the cause, the cure, and whether to try again."""

import re

from pydantic_ai import exceptions as ai

from longlook.models.hosted.endpoint import Endpoint
from longlook.models.messages import Spend
from longlook.models.model import ModelError, PassingError

_LONGEST_WAIT = 300
_MAYBE_BILLED = {408, 502, 504, 524}
"""A gateway gave up, perhaps while the model behind it was still working."""
_NO_VISION = re.compile(
    r"mmproj|not (a )?multimodal|(image|vision|multimodal)[\w ]{0,20} (is |are )?(not|only) supported"
    r"|(not support|no endpoints found that support) (image|vision|multimodal)|at most 0 image",
    re.IGNORECASE,
)
_PICTURE_LIMIT = re.compile(
    r"(?:at most|maximum(?: of)?|up to|more than|only supports) ([1-9]\d*|one) image", re.IGNORECASE
)


def explain(error: Exception, endpoint: Endpoint, *, answered_before: bool) -> ModelError:
    host, said = endpoint.host, quote(error, endpoint)
    status = error.status_code if isinstance(error, ai.ModelHTTPError) else 0
    wait = error.retry_after if isinstance(error, ai.ModelAPIError) else None
    match error:
        case ai.ModelAuthenticationError():  # not quoted, as servers repeat a part of the key
            problem = "refused the key" if endpoint.key else "wants a key"
            how = "" if endpoint.key else " and name the address with --base-url"
            return _free(
                f"{host} {problem}. Set {endpoint.key_variable} to one that may use {endpoint.model}{how}."
            )
        case ai.ModelQuotaExceededError():
            return _free(
                f"The quota or credit at {host} is spent ({said}). Add to it, or choose another --model."
            )
        case _ if wait and wait > _LONGEST_WAIT:
            return _free(
                f"{host} asks for a wait of {wait / 60:.0f} minutes. Try then, or choose another --model."
            )
        case ai.ModelRateLimitError():
            return PassingError(f"{host} limits the rate of calls ({said})", spend=Spend(), wait=wait)
        case ai.ModelConnectionError(phase="connect") if not (
            answered_before or isinstance(error, ai.ModelTimeoutError)
        ):
            return _free(f"Nothing answers at {endpoint.address}. {_start(endpoint)}")
        case ai.ModelConnectionError(phase="connect" | "pool"):
            return PassingError(f"{host} cannot be reached", spend=Spend())
        case ai.ModelTimeoutError() if not status:
            return PassingError(f"{host} did not reply in time (the limit is LONGLOOK_TIMEOUT_SECONDS)")
        case ai.ModelConnectionError() if not status:
            return PassingError(f"The connection to {host} was dropped")
        case ai.ModelContextWindowExceededError():
            return _free(f"The request is too long for {endpoint.model} ({said}). {more_context(endpoint)}")
        case _ if _NO_VISION.search(said):
            return _free(f"{endpoint.model} takes no pictures ({said}). {SEEING_MODEL}")
        case _ if status == 404 or isinstance(error, ai.ModelNotFoundError):
            cure = f"Run: ollama pull {endpoint.model}" if endpoint.wire == "ollama" else _check(endpoint)
            return _free(f"{endpoint.address} does not know {endpoint.model!r} ({said}). {cure}")
        case _ if status == 413:
            return _free(f"The request is too large for {host}. Set LONGLOOK_PAYLOAD_MB to what it takes.")
        case _ if status >= 500 or status in (408, 409):
            spend = None if status in _MAYBE_BILLED else Spend()
            return PassingError(f"{host} failed with HTTP {status} ({said})", spend=spend, wait=wait)
        case _ if 300 <= _status_of(error.__cause__) < 400:
            return _free(f"{endpoint.address} redirects elsewhere. Give the final address as --base-url.")
        case _ if status or isinstance(error, ai.ModelRequestRejectedError | ai.UserError):
            return _free(f"{host} refused the request ({said}). To test the model, run: longlook doctor")
    return PassingError(f"{host} sent something that is not a reply ({said})", wait=wait)


def objection(error: Exception, endpoint: Endpoint) -> str:
    """The server's words, if it may have turned the request down for something that we can leave out."""
    if isinstance(error, ai.ModelFeatureUnsupportedError):
        return f"{error.feature} {quote(error, endpoint)}"
    named = ai.ModelContextWindowExceededError | ai.ModelAuthenticationError | ai.ModelQuotaExceededError
    if not isinstance(error, ai.ModelHTTPError) or isinstance(error, named):
        return ""
    said = quote(error, endpoint)
    # llama.cpp reports a feature that it was started without as a server error, and OpenRouter as not found.
    lacking = error.status_code in (404, 500, 501) and re.search("support|requires", said)
    return said if error.status_code in (400, 422) or lacking else ""


def picture_limit(objection: str) -> int | None:
    found = _PICTURE_LIMIT.search(objection)
    return int(found[1].lower().replace("one", "1")) if found else None


def quote(error: Exception, endpoint: Endpoint) -> str:
    """What the server said, on one line and without the key."""
    said: object = getattr(error, "body", None) or getattr(error, "message", None) or str(error)
    while isinstance(said, dict) and (
        inner := said.get("error") or said.get("message") or said.get("detail")
    ):
        said = inner
    text = str(said).replace(endpoint.key, "[key]") if endpoint.key else str(said)
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text[:300].rstrip(".")


SEEING_MODEL = "Choose a vision model with --model, or start the server with its vision part."


def more_context(endpoint: Endpoint) -> str:
    if endpoint.wire == "ollama":
        return (
            "Restart Ollama with: OLLAMA_CONTEXT_LENGTH=32768 ollama serve (or more), or lower --max-frames."
        )
    if endpoint.self_hosted:
        return (
            "Lower --max-frames, or give the server a longer context "
            "(vLLM --max-model-len, llama.cpp --ctx-size, Ollama OLLAMA_CONTEXT_LENGTH)."
        )
    return "Lower --max-frames."


def _start(endpoint: Endpoint) -> str:
    if endpoint.wire == "ollama":
        return "Start Ollama with: ollama serve"
    return "Check the network." if endpoint.official else "Start the server, or correct --base-url."


def _check(endpoint: Endpoint) -> str:
    return "Check --model." if endpoint.official else "Check --model and --base-url."


def _status_of(error: BaseException | None) -> int:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else 0


def _free(message: str) -> ModelError:
    return ModelError(message, spend=Spend())
