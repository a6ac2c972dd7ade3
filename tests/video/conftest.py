import pytest

from longlook import events
from tests.video.media import write


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """Six seconds of H.264 with sound, and a keyframe every second."""
    return write(tmp_path_factory.mktemp("media") / "plain.mp4", sound=6)


@pytest.fixture
def notices():
    heard = []
    with events.listen(lambda event: event.kind == "notice" and heard.append(event.data["text"])):
        yield heard
