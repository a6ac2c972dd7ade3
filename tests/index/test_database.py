import os

from longlook.index import database

TABLES = "CREATE TABLE IF NOT EXISTS numbers (n);"


def test_a_settled_database_is_opened_once_and_no_change_is_missed(tmp_path, monkeypatch):
    path, opened, connect = tmp_path / "a.sqlite", [], database.sqlite3.connect

    def numbers():
        return [n for (n,) in database.recall(path, TABLES, "SELECT n FROM numbers")]

    def add(number):
        with database.transaction(path, TABLES) as connection:
            connection.execute("INSERT INTO numbers VALUES (?)", [number])

    assert numbers() == [] and not path.exists()
    add(1)
    stamp = path.stat().st_mtime_ns
    assert numbers() == [1]
    add(2)
    os.utime(path, ns=(stamp, stamp))  # as on a disk whose clock ticks every two seconds
    assert numbers() == [1, 2]

    os.utime(path, (0, 0))
    monkeypatch.setattr(database.sqlite3, "connect", lambda *a, **k: opened.append(a) or connect(*a, **k))
    assert numbers() == numbers() == [1, 2] and len(opened) == 1
    add(3)
    assert numbers() == [1, 2, 3]
