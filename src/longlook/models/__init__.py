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
from longlook.settings import Settings, load_settings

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
    "settings_for",
    "system",
    "tool_result",
    "user",
]


def settings_for(name: str, beside: Settings | None) -> Settings:
    """For a second model. Only a plain name shares the first one's address, and with it its key."""
    from longlook.models.hosted.endpoint import PROVIDERS

    if beside and name == beside.model:
        return beside
    if beside and beside.base_url and name.partition(":")[0] not in ("local", *PROVIDERS):
        return Settings(model=name, base_url=beside.base_url, api_key=beside.api_key)
    saved = load_settings()
    return saved if name == saved.model else Settings(model=name)


def open_model(settings: Settings) -> Model:
    """The model that the settings name, or this machine's default. It blocks while weights load."""
    if settings.model is None or settings.model.startswith("local:"):
        from longlook.models.embedded import open_embedded

        return open_embedded(settings.model and settings.model.removeprefix("local:"))

    from longlook.models.hosted import open_hosted

    return open_hosted(settings)
