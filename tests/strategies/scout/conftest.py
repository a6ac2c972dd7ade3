import pytest

from longlook.drawing import Visit, bus, lakeside, parcel, write_video


@pytest.fixture(scope="session")
def parcel_taken(tmp_path_factory):
    """A red parcel is there until 187 s. A bus hides it before that."""
    scene = lakeside([Visit(parcel, "#dc1e1e", 0, 187), Visit(bus, "yellow", 90, 6)])
    return write_video(tmp_path_factory.mktemp("parcel") / "parcel.mp4", scene, 300)
