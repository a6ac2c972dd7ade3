"""Loading with transformers, without its chatter or its tracebacks."""

from typing import Any

from safetensors import SafetensorError
from transformers.utils import logging

from longlook.errors import InputError
from longlook.models.embedded.hub import Weights


def load(kind: Any, weights: Weights, **options: Any) -> Any:
    """`kind.from_pretrained`, for a model, processor or tokenizer class."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(weights.folder, trust_remote_code=False, **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"Cannot load {weights.name}: {cause} Name one that transformers supports."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
