import os

import pytest
from hypothesis import settings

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
