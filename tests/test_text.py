import pytest

from longlook.text import read_text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "x < y & {z} in C:\\new, 你好 👍"),
        ("utf-8", "龘靐齉爩龘靐齉爩"),
        ("utf-8", "plain " * 50_000 + "é"),
        ("utf-8-sig", "Grüße"),
        ("utf-16", "Grüße"),
        ("cp1252", "Très bien, à demain. Ça va être génial."),
        ("cp1251", "Привет, как дела? Сегодня хорошая погода."),
        ("gb18030", "今天的会议在三点开始，请大家准时参加。"),
    ],
    ids=range(8),
)
def test_a_file_reads_as_it_was_typed(tmp_path, encoding, text):
    (tmp_path / "saved").write_bytes(f"1\r\n{text}\r\n".encode(encoding))
    assert read_text(tmp_path / "saved") == f"1\n{text}\n"
