import pytest

from tests.strategies.zoomer.players import flashes_video


@pytest.fixture(scope="session")
def flashes(tmp_path_factory):
    """Cards at 20 and 100 s. Only the second has flashes."""
    return flashes_video(
        tmp_path_factory.mktemp("flashes") / "lamp.mp4", [20, 100], [100.25, 100.875, 101.625]
    )
