import pytest

from tests.fakes import squares_video


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """Three of 40 s, each with a square from 20 to 26 s. No browser plays the AVI."""
    folder = tmp_path_factory.mktemp("shelf") / "films"
    folder.mkdir()
    for name in ("1-red.mp4", "2-green.mp4", "3-blue.avi"):
        squares_video(folder / name, 40, [(name[2:-4], 20, 26)])
    return folder
