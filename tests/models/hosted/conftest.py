import pytest

from tests.models.hosted.server import Server
from tests.models.hosted.support import official, read_colours  # noqa: F401


@pytest.fixture
def server():
    with Server(read_colours) as running:
        yield running
