"""Folders, URLs, and files that point at other files."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from longlook import cache
from longlook.errors import InputError, LonglookError
from longlook.video import Video, reader
from tests.video.media import number_in, sound_of, write, write_sound

SUBTITLES = "WEBVTT\n\n00:01.000 --> 00:02.000\nOlá\n"


@pytest.fixture
def folder(tmp_path):
    """Three files of two seconds, whose frames count on from one to the next."""
    for place, name in enumerate(["cam1.mp4", "Cam2.MKV", "cam10.ts"]):
        write(tmp_path / name, numbers=range(50 * place, 50 * place + 50), delay=-2 * place)
    return tmp_path


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves `tmp_path`. Of `dropped.mp4` it sends 2000 bytes a request, and none past `reach`."""
    site = SimpleNamespace(asked=[], reach=None)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/private.html":
                self.send_error(403)
            elif self.path == "/dropped.mp4":
                self.drop((tmp_path / "dropped.mp4").read_bytes())
            else:
                super().do_GET()

        def drop(self, data):
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("Content-Type", "video/mp4")
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
            self.send_header("Content-Length", len(data) - start)
            self.end_headers()
            self.wfile.write(data[: site.reach][start : start + 2000])

        def log_message(self, *_):
            site.asked.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
        server.shutdown()


def test_a_folder_is_one_timeline_in_natural_order(folder):
    video = Video(folder)
    assert [file.path.name for file in video.files] == ["cam1.mp4", "Cam2.MKV", "cam10.ts"]
    assert [*(file.offset for file in video.files), video.duration] == pytest.approx([0, 2, 4, 6])
    frames = video.frames_at([4.5, 1.99, 2, 6])
    assert [(number_in(frame.image), frame.video.name, frame.time) for frame in frames] == [
        (112, "cam10.ts", 0.48),
        (49, "cam1.mp4", 1.96),
        (50, "Cam2.MKV", 0),
        (149, "cam10.ts", 1.96),
    ]
    for n in (1, 2, 7, 150):
        sampled = video.sample(n)
        assert [int(frame.position * n / 6 + 1e-4) for frame in sampled] == list(range(n))
        assert all(number_in(frame.image) == round(frame.position * 25) for frame in sampled)


def test_junk_is_passed_over_and_a_broken_video_is_reported(folder, notices):
    for name in ("._cam1.mp4", "Thumbs.db", "notes.txt", "cam3.mp4"):
        (folder / name).write_text("junk")
    (folder / "old.mp4").mkdir()
    assert len(Video(folder).files) == 3
    assert len(notices) == 1
    assert "cam3.mp4" in notices[0]


def test_a_folder_without_videos_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no video"):
        Video(tmp_path)


def test_a_large_folder_keeps_few_files_open(tmp_path, plain):
    for number in range(30):
        shutil.copy(plain, tmp_path / f"{number}.mp4")
    with Video(tmp_path) as video:
        assert len({frame.video for frame in video.sample(30)}) == 30
        frames = video.frames_at([file.offset + time for time in (4.5, 1.5) for file in video.files])
        assert [(frame.video, number_in(frame.image)) for frame in frames] == [
            (file.path, number) for number in (112, 37) for file in video.files
        ]
        assert len(reader.demuxers._idle) <= 8
    assert not reader.demuxers._idle


def test_a_video_that_is_forgotten_lets_go_of_its_file(tmp_path, plain):
    Video(path := shutil.copy(plain, tmp_path / "a.mp4")).frame_at(1)
    assert path not in [demuxer.path for *_, demuxer in reader.demuxers._idle]


def test_a_folder_that_was_opened_before_opens_only_the_files_that_changed(folder, home, monkeypatch):
    def facts():
        return [(file.duration, file.width, file.fps, file.has_sound) for file in Video(folder).files]

    first, opened, examine = facts(), [], reader.examine
    monkeypatch.setattr(reader, "examine", lambda one, *more: opened.append(one.path) or examine(one, *more))
    assert (facts(), opened) == (first, [])
    assert (number_in(Video(folder).frame_at(3).image), opened) == (75, [folder / "Cam2.MKV"])
    write(folder / "cam1.mp4", sound=6)
    assert facts() == [(pytest.approx(6, abs=0.05), 160, 25, True), *first[1:]]
    assert opened[1:] == [folder / "cam1.mp4"]
    assert len(list(home.rglob("*.facts.json"))) == 3


def test_what_is_remembered_of_a_folder_may_be_spoiled_or_cleared(folder, home):
    Video(folder)
    for kept in home.glob("cache/folders/*/*.json"):
        kept.write_text("[2.0, ")
    assert Video(folder).duration == pytest.approx(6)
    assert "folders" in [entry.kind for entry in cache.about_video(cache.stored(), [folder / "cam1.mp4"])]


def test_a_remembered_file_that_is_replaced_before_it_is_read_is_noticed(folder):
    Video(folder)
    video = Video(folder)
    write(folder / "cam1.mp4", numbers=range(99))
    with pytest.raises(InputError, match="replaced"):
        video.frame_at(1)


def test_a_clip_does_not_cross_files(folder):
    video = Video(folder)
    assert number_in(Video(video.clip(2, 4, folder / "out" / "a.mp4")).frame_at(0).image) == 50
    with pytest.raises(InputError, match=r"cannot cross .* 0:02\.0"):
        video.clip(1.5, 3, folder / "out" / "b.mp4")


def test_subtitles_beside_a_video(tmp_path, plain):
    shutil.copy(plain, tmp_path / "talk [1].mp4")
    own = ["talk [1].SRT", "talk [1].pt-BR.vtt"]
    for name in [*own, "talk [1].2.srt", "talk [1]b.srt", "talk [1].txt"]:
        (tmp_path / name).touch()
    assert [path.name for path in Video(tmp_path).files[0].subtitle_files] == own


def test_subtitles_are_found_whatever_the_case_and_the_way_of_writing_accents(tmp_path, plain):
    (tmp_path / "DI\u0301A.es.srt").touch()
    video = Video(shutil.copy(plain, tmp_path / "d\u00eda.mp4"))
    assert [path.suffixes for path in video.files[0].subtitle_files] == [[".es", ".srt"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{url}/other.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_local_file_cannot_lead_to_other_files_or_hosts(tmp_path, site, name, text):
    write(tmp_path / "other.ts")
    (tmp_path / name).write_text(text.format(url=site.url))
    with pytest.raises(InputError, match="not a video"):
        Video(tmp_path / name)
    assert not site.asked


def test_a_page_is_fetched_once_with_its_subtitles(tmp_path, site, plain):
    shutil.copy(plain, tmp_path / "a.mp4")
    (tmp_path / "a.vtt").write_text(SUBTITLES, "utf-8")
    (tmp_path / "page.html").write_text(
        '<title>../Aula 7</title><video src="a.mp4"><track kind="subtitles" srclang="pt" src="a.vtt"></video>'
    )
    Video(f"{site.url}/page.html")
    site.asked.clear()
    video = Video(f"{site.url}/page.html")
    assert number_in(video.frame_at(3).image) == 75
    assert [path.read_text("utf-8") for path in video.files[0].subtitle_files] == [SUBTITLES]
    assert not site.asked


def test_picture_and_sound_that_are_served_apart_are_joined(tmp_path, site):
    write(tmp_path / "v.mp4")
    write_sound(tmp_path / "a.m4a")
    (tmp_path / "a.mpd").write_text(
        """<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT6S"><Period>
        <AdaptationSet mimeType="video/mp4"><Representation id="v" codecs="avc1.64000b" bandwidth="9000">
        <BaseURL>v.mp4</BaseURL></Representation></AdaptationSet>
        <AdaptationSet mimeType="audio/mp4"><Representation id="a" codecs="mp4a.40.2" bandwidth="9000">
        <BaseURL>a.m4a</BaseURL></Representation></AdaptationSet></Period></MPD>"""
    )
    video = Video(f"{site.url}/a.mpd")
    assert number_in(video.frame_at(3.03).image) == 75
    assert sound_of(video.files[0].path) == pytest.approx((3, 3.5), abs=0.05)


def test_a_download_goes_on_while_it_gets_further_and_resumes_later(tmp_path, site, plain):
    shutil.copy(plain, tmp_path / "dropped.mp4")
    site.reach = 9000
    with pytest.raises(LonglookError, match=r"broke off: [^\[]*\. Run the command again") as error:
        Video(f"{site.url}/dropped.mp4")
    assert error.value.exit_code == 1
    site.reach = None
    assert Video(f"{site.url}/dropped.mp4").files[0].path.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.mp4", "mp4: HTTP Error 404.* Check the address"),
        ("private.html", "html: HTTP Error 403.* needs a login"),
        ("words.html", "Unsupported URL.* needs a login"),
        ("words.mp4", "not lead to a video"),
    ],
)
def test_a_bad_url_is_one_line(tmp_path, site, name, message, capfd):
    for words in ("words.html", "words.mp4"):
        (tmp_path / words).write_text("<p>words</p>")
    with pytest.raises(InputError, match=message) as error:
        Video(f"{site.url}/{name}")
    assert "\n" not in str(error.value)
    assert capfd.readouterr() == ("", "")
