"""How to reach a model. Importing this package imports no model library."""

from longlook.models.limits import Limits
from longlook.models.messages import (
    Message,
    Part,
    Picture,
    Reply,
    Request,
    Spend,
    Tool,
    ToolCall,
    system,
    tool_result,
    user,
)
from longlook.models.model import Model, ModelError, PassingError
from longlook.settings import Settings

__all__ = [
    "Limits",
    "Message",
    "Model",
    "ModelError",
    "Part",
    "PassingError",
    "Picture",
    "Reply",
    "Request",
    "Spend",
    "Tool",
    "ToolCall",
    "open_model",
    "system",
    "tool_result",
    "user",
]


def open_model(settings: Settings) -> Model:
    """The model that the settings name, or this machine's default. It blocks while weights load."""
    if settings.model is None or settings.model.startswith("local:"):
        from longlook.models.embedded import open_embedded

        return open_embedded(settings.model and settings.model.removeprefix("local:"))

    from longlook.models.hosted import open_hosted

    return open_hosted(settings)
