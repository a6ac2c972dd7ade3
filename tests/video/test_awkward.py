"""The right frame, with the right time, from every kind of file that we know of."""

import bisect
import os
import random
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from longlook.video import Video
from tests.video.media import COUNT, FPS, HEIGHT, WIDTH, X264, draw, number_in, write

ALL = range(COUNT)
STILLS = [n for n in ALL if n < 30 or (n < 70 and n % 7 == 0) or n >= 120]
LONG_STILL = [*range(50), *range(400, 450)]
MPEG = {"g": "15", "bf": "2", "b": "600k"}
X265 = {"preset": "ultrafast", "x265-params": "keyint=26:min-keyint=26:log-level=none:pools=none"}
VPX = {"g": "25", "deadline": "realtime", "cpu-used": "8", "b": "300k"}


def x264(more):
    return {**X264, "x264-params": f"{X264['x264-params']}:{more}"}


def made(*arguments, **settings):
    """A file whose frame n appears at n / FPS."""

    def make(path):
        write(path, *arguments, **settings)
        return {number: number / FPS for number in settings.get("numbers", ALL)}

    return make


def turned(degrees, mirrored=False):
    def paint(number):
        return np.rot90(np.fliplr(draw(number)) if mirrored else draw(number), -degrees // 90)

    return made(paint=paint, prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored))


def narrow_pixels(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


def joined(first_delay, second_delay, second_paint=draw, **second_muxing):
    def make(path):
        first = write(path, numbers=range(75), delay=first_delay).read_bytes()
        second = write(
            path, numbers=range(75, COUNT), delay=second_delay, paint=second_paint, muxing=second_muxing
        ).read_bytes()
        path.write_bytes(first + second)
        return {number: number / FPS for number in ALL}

    return make


def trimmed(path):
    write(path, delay=-1.4)
    return {number: (number - 35) / FPS for number in range(35, COUNT)}


def with_edits(*edits, options=X264):
    """An MP4 that plays only some (first frame, count) parts of its data, as QuickTime leaves it."""

    def make(path):
        data = write(
            path, options=options, muxing={"video_track_timescale": "1000", "movie_timescale": "1000"}
        ).read_bytes()
        start = data.rindex(b"edts") - 4
        (delay,) = struct.unpack_from(">I", data, start + 28)
        rows = b"".join(
            struct.pack(">III", count * 40, delay + first * 40, 1 << 16) for first, count in edits
        )
        box = struct.pack(">I4sI4sII", 24 + len(rows), b"edts", 16 + len(rows), b"elst", 0, len(edits)) + rows
        data = bytearray(data[:start] + box + data[start + 36 :])
        for parent in (data.rindex(b"moov") - 4, data.rindex(b"trak") - 4):
            struct.pack_into(">I", data, parent, struct.unpack_from(">I", data, parent)[0] + len(box) - 36)
        path.write_bytes(data)
        numbers = [number for first, count in edits for number in range(first, first + count)]
        return {number: place / FPS for place, number in enumerate(numbers)}

    return make


def with_false_keyframes(path):
    with (
        av.open(write(path.with_suffix(".nut"), "wmv2", {"g": "25", "b": "600k"})) as film,
        av.open(path, "w") as output,
    ):
        stream = output.add_stream_from_template(film.streams.video[0])
        for packet in film.demux():
            if packet.size:
                packet.stream, packet.is_keyframe = stream, True
                output.mux(packet)
    return {number: number / FPS for number in ALL}


def stamped_in_decoding_order(path):
    with av.open(write(path.with_suffix(".h264"))) as bare, av.open(path, "w") as output:
        stream = output.add_stream_from_template(bare.streams.video[0])
        for number, packet in enumerate(packet for packet in bare.demux() if packet.size):
            packet.stream, packet.time_base = stream, Fraction(1, FPS)
            packet.pts, packet.dts, packet.duration = number, number, 1
            output.mux(packet)
    return {number: number / FPS for number in ALL}


def late_picture(path):
    write(path, delay=2, sound=8, sound_codec="pcm_s16le")
    return {number: 2 + number / FPS for number in ALL}


def with_cover(path):
    source = write(path.with_suffix(".mp4"))
    with av.open(source) as film, av.open(path, "w") as output:
        cover = output.add_stream("mjpeg", FPS, width=320, height=320, pix_fmt="yuvj420p")
        stream = output.add_stream_from_template(film.streams.video[0])
        cover.disposition = av.stream.Disposition.default
        output.mux(cover.encode(av.VideoFrame(320, 320, "yuvj420p")) + cover.encode(None))
        for packet in film.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return {number: number / FPS for number in ALL}


def edited(old, new, **settings):
    def make(path):
        shown = made(**settings)(path)
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))
        return shown

    return make


def titled(stream):
    stream.container.metadata["title"] = stream.metadata["title"] = "Calculo"


KINDS = {
    "plain.mp4": made(sound=6),
    "Aula 07 – 讲座 100%d.MP4": made(muxer="mp4"),
    "really-matroska.mp4": made(muxer="matroska"),
    "one-keyframe.mp4": made(options={**X264, "g": "999"}),
    "all-keyframes.mp4": made(options={"g": "1"}),
    "open-gop.mp4": made(options=x264("open-gop=1:keyint=26")),
    "open-gop.mkv": made(options=x264("open-gop=1:keyint=26")),
    "open-gop.ts": made(options=x264("open-gop=1:keyint=26")),
    "intra-refresh.mp4": made(options={"g": "25", "bf": "0", "intra-refresh": "1"}),
    "intra-refresh.ts": made(options={"g": "25", "bf": "0", "intra-refresh": "1"}),
    "every-frame-claims-to-be-key.mp4": edited(b"stss", b"free"),
    "false-keyframes.avi": with_false_keyframes,
    "stills.mp4": made(numbers=STILLS),
    "stills.mkv": made(numbers=STILLS, sound=6, sound_codec="pcm_s16le"),
    "stills.ts": made(numbers=STILLS),
    "stills.flv": made(numbers=STILLS),
    "stills.avi": made("mpeg4", {"b": "600k"}, numbers=STILLS),
    "long-still.mkv": made(numbers=LONG_STILL),
    "long-still.ts": made(numbers=LONG_STILL),
    "trimmed.mp4": trimmed,
    "end-trimmed.mp4": with_edits((0, 110)),
    "one-frame-trimmed.mp4": with_edits((1, COUNT - 1)),
    "middle-cut-out.mp4": with_edits((5, 35), (83, 60), options={"g": "25", "bf": "0"}),
    "late-picture.mkv": late_picture,
    "late-picture.mov": late_picture,
    "fragmented.mp4": made(muxing={"movflags": "frag_keyframe+empty_moov"}),
    "dash.mp4": made(muxing={"movflags": "frag_keyframe+empty_moov+dash+global_sidx"}),
    "wrong-duration.mkv": edited(b"\x44\x89\x88\x40\xb7\x70", b"\x44\x89\x88\x40\x90\x00"),
    "latin-1-tags.mkv": edited(b"Calculo", b"C\xe1lculo", prepare=titled),
    "cover-first.mkv": with_cover,
    "offset.ts": made(delay=3000),
    "wraps.ts": made(delay=2**33 // 90000 - 3),
    "jumps-back.ts": joined(500, 10),
    "jumps-ahead.ts": joined(10, 500),
    "size-changes.ts": joined(10, 10, lambda number: draw(number).repeat(2, 0).repeat(2, 1)),
    "camcorder.m2ts": made(),
    "browser.webm": made("libvpx", VPX, muxing={"live": "1"}),
    "hidden-frames.webm": made(
        "libvpx", {"g": "40", "auto-alt-ref": "1", "lag-in-frames": "16", "b": "300k"}
    ),
    "vp9.webm": made("libvpx-vp9", VPX),
    "av1.mp4": made("libsvtav1", {"g": "32", "preset": "12"}),
    "hevc-10-bit.mkv": made("libx265", X265, pixels="yuv420p10le"),
    "hevc.mp4": made("libx265", X265),
    "bare.hevc": made("libx265", X265),
    "bare.h264": made(options={"g": "25", "bf": "0"}),
    "bare-reordered.h264": made(),
    "copied-from-bare.mp4": stamped_in_decoding_order,
    "h264.avi": made(),
    "h264.mpg": made(),
    "xvid.avi": made("mpeg4", MPEG),
    "dvd.mpg": made("mpeg2video", MPEG),
    "bare.m2v": made("mpeg2video", MPEG),
    "flash.flv": made("flv", {"g": "25", "b": "600k"}),
    "windows.wmv": made("wmv2", {"g": "25", "b": "600k"}),
    "webcam.avi": made("mjpeg", {}, pixels="yuvj422p"),
    "bare.mjpeg": made("mjpeg", {}, pixels="yuvj420p"),
    "prores.mov": made("prores", {}, pixels="yuv422p10le"),
    "uncompressed.avi": made("rawvideo", {}, pixels="bgr24"),
    "animation.gif": made("gif", {}, pixels="rgb8"),
    "anamorphic.mp4": made(paint=lambda number: draw(number)[:, ::2], prepare=narrow_pixels),
    **{f"turned-{degrees}.mov": turned(degrees) for degrees in (90, 180, 270)},
    **{f"mirrored-{degrees}.mov": turned(degrees, mirrored=True) for degrees in (0, 90, 180, 270)},
}


@pytest.mark.parametrize("name", KINDS)
def test_shows_what_a_player_shows(name, tmp_path, notices):
    appears = KINDS[name](tmp_path / name)
    numbers, starts = list(appears), list(appears.values())

    def check(frame, time):
        expected = numbers[max(0, bisect.bisect(starts, time) - 1)]
        assert (number_in(frame.image), frame.time) == (expected, pytest.approx(appears[expected], abs=2e-3))

    ticks = [(tick + 0.5) / FPS for tick in range(round(starts[-1] * FPS) + 1)]
    chance = random.Random(name)
    with Video(tmp_path / name) as video:
        assert video.duration == pytest.approx(starts[-1] + 1 / FPS, abs=0.05)
        assert (video.files[0].width, video.files[0].height) == (WIDTH, HEIGHT)
        for time in [*chance.sample(ticks, 25), 0, video.duration]:
            check(video.frame_at(time), time)
    with Video(tmp_path / name) as video:  # a second opening uses what a scan remembered
        for size, times in ((120, chance.sample(ticks, 15)), (100, ticks)):
            for time, frame in zip(times, video.frames_at(times, size), strict=True):
                check(frame, time)
        for frame in video.sample(3) + video.sample(17):
            check(frame, frame.time + 0.01)
    assert not notices


@pytest.mark.skipif(os.name == "nt", reason="It allows no colon in a name.")
def test_a_colon_in_a_name_is_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "cam:12:30.mp4").parent)
    clip = Video("cam:12:30.mp4").clip(1, 2, "cut:1.mp4")
    assert number_in(Video(clip).frame_at(0).image) == 25


def test_a_broadcast_that_renumbers_its_streams_is_read_to_its_end(tmp_path):
    joined(10, 10, mpegts_start_pid="400")(tmp_path / "a.ts")
    video = Video(tmp_path / "a.ts")
    assert video.duration == pytest.approx(6)
    assert [number_in(frame.image) for frame in video.frames_at([1, 5, 6])] == [25, 125, 149]


def test_the_last_frame_stays_while_the_sound_runs_on(tmp_path):
    video = Video(write(tmp_path / "a.mp4", sound=9))
    assert video.duration == pytest.approx(9, abs=0.05)
    frame = video.frame_at(8.5)
    assert (number_in(frame.image), frame.time) == (COUNT - 1, pytest.approx(5.96))


@pytest.mark.parametrize(("picture_start", "sound_start"), [(0, 2), (100, 102), (100, None)])
def test_slow_matroska_starts_with_its_picture(tmp_path, notices, picture_start, sound_start):
    """At a frame a second, FFmpeg takes the start of the sound for the start of the file."""
    with av.open(tmp_path / "a.mkv", "w") as output:
        stream = output.add_stream("libx264", 1, options={"bf": "0"}, width=WIDTH, height=HEIGHT)
        packets = []
        if sound_start:
            sound = output.add_stream("pcm_s16le", 8000, layout="mono")
            for second in range(sound_start, picture_start + 20):
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
                silence.sample_rate, silence.pts = 8000, second * 8000
                packets += sound.encode(silence)
        for number in range(20):
            frame = av.VideoFrame.from_ndarray(draw(number))
            frame.pts = picture_start + number
            packets += stream.encode(frame)
        packets += stream.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    video = Video(tmp_path / "a.mkv")
    frames = video.frames_at([0, 7.5, 20])
    assert [(number_in(frame.image), frame.time) for frame in frames] == [(0, 0), (7, 7), (19, 19)]
    assert (video.duration, notices) == (20, [])


def test_a_long_still_in_a_broadcast_is_no_jump_while_the_sound_plays(tmp_path):
    unordered = {"options": {"g": "25", "bf": "0"}, "muxing": {"max_delay": "700000"}}
    video = Video(write(tmp_path / "a.ts", numbers=LONG_STILL, sound=18, **unordered))
    assert [number_in(frame.image) for frame in video.frames_at([10, 17.04])] == [
        49,
        pytest.approx(425, abs=2),
    ]


@pytest.mark.parametrize("options", [X264, x264("open-gop=1:keyint=26")])
def test_a_recording_that_starts_between_keyframes_opens_on_its_first_whole_picture(tmp_path, options):
    path = write(tmp_path / "a.ts", options=options)
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 12 * 188 :])
    video = Video(path)
    first, later = video.frames_at([0, 3])
    assert number_in(first.image) in (25, 26)
    assert number_in(later.image) - number_in(first.image) == round((later.time - first.time) * FPS)
    assert len(video.sample(6)) == 6


def test_a_seek_keeps_the_palette_that_only_the_first_packet_holds(tmp_path):
    palette = np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 4).reshape(256, 4)
    with av.open(tmp_path / "a.avi", "w") as output:
        stream = output.add_stream("rawvideo", FPS, width=WIDTH, height=HEIGHT, pix_fmt="pal8")
        for number in range(50):
            indexes = np.full((HEIGHT, WIDTH), number, np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray((indexes, palette), "pal8")))
    assert Video(tmp_path / "a.avi").frame_at(1.6).image.getpixel((5, 5)) == (215, 215, 215)
