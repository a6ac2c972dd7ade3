import shutil

import av
import pytest

from longlook import Video, transcribe
from longlook.index import Index
from longlook.index.subtitles import Cue, load_subtitles
from tests.fakes import squares_video


def srt(text, start=1):
    return f"1\n00:00:{start:02},000 --> 00:00:{start + 2:02},000\n{text}\n"


@pytest.fixture
def film(tmp_path):
    return squares_video(tmp_path / "film.mp4", 10, [])


def with_tracks(film, path, tracks):
    """A copy of the film that holds each (subtitle file, disposition)."""
    with av.open(path, "w") as output:
        sources = [av.open(source) for source in (film, *(source for source, _ in tracks))]
        copies = [output.add_stream_from_template(source.streams[0], opaque=True) for source in sources]
        for copy, (_, disposition) in zip(copies[1:], tracks, strict=True):
            copy.disposition = disposition
        for source, copy in zip(sources, copies, strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.stream = copy
                    output.mux(packet)
            source.close()
    return path


def test_a_given_file_comes_before_one_beside_and_that_before_a_track(film, tmp_path):
    for name in ("given", "inside"):
        (tmp_path / f"{name}.srt").write_text(srt(f"<i>{name}</i>,\nsí"), "utf-8")
    muxed = with_tracks(film, tmp_path / "muxed.mkv", [(tmp_path / "inside.srt", 0)])
    for _ in ("decoded", "cached"):
        assert load_subtitles(Video(muxed)).cues == [Cue(1, 3, "inside, sí")]
    (tmp_path / "muxed.en.srt").write_text(srt("beside"))
    assert load_subtitles(Video(muxed)).cues == [Cue(1, 3, "beside")]
    assert load_subtitles(Video(muxed), tmp_path / "given.srt").cues[0].text.startswith("given")


def test_forced_subtitles_are_the_last_choice(film, tmp_path):
    forced, full = tmp_path / "film.de.forced.srt", tmp_path / "film.en.srt"
    forced.write_text(srt("signs"))
    full.write_text(srt("speech"))
    muxed = with_tracks(
        film, tmp_path / "muxed.mkv", [(forced, av.stream.Disposition.forced.value), (full, 0)]
    )
    assert [load_subtitles(Video(path)).cues[0].text for path in (film, muxed)] == ["speech"] * 2


def test_a_folder_has_each_files_subtitles_on_the_joined_timeline(film, tmp_path, caplog):
    shutil.copy(film, tmp_path / "film2.mp4")
    (tmp_path / "film.srt").write_text(f"{srt('one', 9)}\n{srt('too late', 15)}")
    (tmp_path / "film2.srt").write_text(srt("two"))
    assert load_subtitles(Video(tmp_path)).cues == [Cue(9, 10, "one"), Cue(11, 13, "two")]
    assert "1 of the 2 subtitles in film.srt start after" in caplog.text


def test_a_broken_file_beside_the_video_is_reported_and_passed_over(film, tmp_path, caplog):
    (tmp_path / "film.srt").write_text("nothing here")
    assert load_subtitles(Video(film)).cues == []
    assert "film.srt holds no subtitles" in caplog.text


def test_every_reader_takes_the_file_of_the_language_setting(film, tmp_path, monkeypatch):
    for language in ("de", "pt"):
        (tmp_path / f"film.{language}.srt").write_text(srt(language))
    monkeypatch.setenv("LONGLOOK_LANGUAGE", "pt-BR")
    video = Video(film)
    assert transcribe(video) == Index(video).speech().cues == load_subtitles(video).cues == [Cue(1, 3, "pt")]
    assert transcribe(video, language="de") == [Cue(1, 3, "de")]
