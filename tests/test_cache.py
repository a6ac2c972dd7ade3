import os
import threading
import time

import pytest

from longlook import cache
from longlook.errors import LonglookError


def test_a_fingerprint_survives_a_rename_but_not_an_edit(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(bytes(2_000_000))
    before = cache.fingerprint(path)
    path = path.rename(tmp_path / "b.mp4")
    assert cache.fingerprint(path) == before
    path.write_bytes(bytes(1_999_999) + b"x")
    assert cache.fingerprint(path) != before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), cache.replacing(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_write_outwaits_a_reader_of_the_old_file(tmp_path):
    """Only on Windows does it have to."""
    path = tmp_path / "kept.txt"
    path.write_text("old")
    (reading := threading.Timer(0.2, path.open().close)).start()
    with cache.replacing(path) as partial:
        partial.write_text("new")
    reading.join()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "new")]


@pytest.mark.parametrize(("limit", "kept"), [(2500, [False, True, True]), (1, [False, False, True])])
def test_the_oldest_entries_go_first_and_one_in_use_never(monkeypatch, limit, kept):
    monkeypatch.setenv("LONGLOOK_CACHE_GB", str(limit / 1e9))
    folders = [cache.entry("test", number) for number in range(3)]
    for folder in folders:
        (folder / "data").write_bytes(bytes(1000))
    for age, folder in enumerate(folders[:2]):
        os.utime(folder / ".used", (age, age))
    cache.trim()
    assert [folder.exists() for folder in folders] == kept


def test_what_a_running_process_uses_is_spared_for_a_day(monkeypatch):
    monkeypatch.setenv("LONGLOOK_CACHE_GB", "1e-9")
    folders = [cache.entry("test", hours) for hours in (23, 25)]
    for hours, folder in zip((23, 25), folders, strict=True):
        os.utime(folder / ".used", (time.time() - 3600 * hours,) * 2)
    cache.trim()
    assert [folder.exists() for folder in folders] == [True, False]


def test_an_unwritable_cache_names_the_cure(home):
    (home / "cache").touch()
    with pytest.raises(LonglookError, match="set LONGLOOK_HOME"):
        cache.entry("test")
