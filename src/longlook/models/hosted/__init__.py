"""Models reached over HTTP, through pydantic-ai."""

from longlook.models.hosted.endpoint import find_endpoint
from longlook.models.model import Model
from longlook.settings import Settings


def open_hosted(settings: Settings) -> Model:
    """Sends nothing. A bad name, address or key is refused before the slow import of a client library."""
    endpoint = find_endpoint(settings)

    from longlook.models.hosted.model import HostedModel

    return HostedModel(endpoint, settings)
