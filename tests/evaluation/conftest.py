import pytest

from tests.fakes import squares_video


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """By colour: 40 seconds, with a square from 10 to 20."""
    folder = tmp_path_factory.mktemp("clips")
    return {
        colour: squares_video(folder / f"{colour}.mp4", 40, [(colour, 10, 20)], fps=1)
        for colour in ("red", "green", "blue")
    }
