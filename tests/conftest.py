import os
import signal
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.fakes import FakeSearchModel, squares_video

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the test processes share the cores
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out deaf to Ctrl-C
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has an empty cache, and sees none of the developer's settings or keys."""
    for name in [name for name in os.environ if name.startswith("LONGLOOK_") or name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LONGLOOK_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """Ten grey minutes, with a red square from 403 to 409 s."""
    return squares_video(tmp_path_factory.mktemp("squares") / "squares.mp4", 600, [("red", 403, 409)])


@pytest.fixture
def keywords_only(monkeypatch):
    """Words are searched with no model, while pictures still have theirs."""
    monkeypatch.setattr("longlook.index.words.extras", SimpleNamespace(is_installed=lambda _: False))


@pytest.fixture
def search_model(monkeypatch):
    model = FakeSearchModel()
    monkeypatch.setattr("longlook.models.embedded.open_search_model", lambda: model)
    return model
