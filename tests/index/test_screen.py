import asyncio
import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from longlook import Video, events
from longlook.drawing import Visit, boat, lakeside, write_video
from longlook.index.screen import ScreenText, _in_reading_order, eye
from longlook.index.screen.ink import compare
from longlook.index.screen.store import Shown, joined
from longlook.models.embedded import ocr

SHOWN = [
    ("Quarterly results", 0, 23),
    ("Costs stayed flat", 13, 23),
    ("Revenue grew", 0, 23),
    ("Thank you", 23, 41),
    ("Voucher XK-4471", 23, 41),
    ("Quarterly results", 41, 70),
    ("Costs stayed flat", 41, 70),
    ("Revenue grew", 41, 70),
    ("Disk is full", 53, 56),  # between two keyframes that look alike
]
PLACES = {
    "Quarterly results": (20, 40, 32),
    "Thank you": (20, 40, 32),
    "Costs stayed flat": (20, 120, 20),
    "Revenue grew": (20, 170, 20),
    "Disk is full": (100, 300, 16),
    "Voucher XK-4471": (30, 600, 11),
}


def write(canvas, text, left, top, size):
    canvas.text((left, top), text, "#333333", ImageFont.load_default(size))


def screen(time):
    """Upright, with a clock, a wandering pointer and a speaker who sways."""
    image = Image.new("RGB", (360, 640), "white")
    canvas = ImageDraw.Draw(image)
    for text, start, end in SHOWN:
        if start <= time < end:
            write(canvas, text, *PLACES[text])
    write(canvas, f"10:{int(time // 60):02}:{int(time % 60):02}", 270, 8, 16)
    x, y = 100 + 60 * math.sin(time), 250 + 220 * math.sin(time / 3)
    canvas.polygon([(x, y), (x, y + 16), (x + 11, y + 12)], "white", "black")
    canvas.rectangle((250, 540, 360, 640), "#55606b")
    canvas.circle((305 + 12 * math.sin(time * 2), 590), 25, "#d9a884")
    return image


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("screen") / "screen.mp4", screen, 70, fps=2)


@pytest.fixture
def reads(monkeypatch):
    texts, recognise = [], ocr.recognise
    monkeypatch.setattr(ocr, "recognise", lambda *line: texts.append(recognise(*line)) or texts[-1])
    return texts


def built(source, *span):
    text = ScreenText(Video(source), *span)
    assert asyncio.run(text.build())
    return text


def assert_all_shown(cues):
    assert [cue.text for cue in cues] == [text for text, _, _ in SHOWN], cues
    for cue, (_, start, end) in zip(cues, SHOWN, strict=True):
        assert start <= cue.start <= start + 2
        assert cue.end == pytest.approx(end, abs=2)


def test_each_line_is_read_once_and_timed(recording, reads, capfd):
    text = built(recording)
    assert_all_shown(text.cues())
    assert [reads.count(line) for line in PLACES] == [1] * len(PLACES)
    assert sum(":" in line for line in reads) <= 3
    assert (text.covered(), text.seconds_needed()) == ([(0, 70)], 0)
    assert capfd.readouterr() == ("", "")


def test_cancelled_work_is_kept(recording, reads):
    async def interrupted():
        task, loop = asyncio.current_task(), asyncio.get_running_loop()

        def cancel_halfway(event):
            if 25 < event.data["done"] < 70 and not task.cancelling():
                asyncio.run_coroutine_threadsafe(cancel(task), loop).result()

        with events.listen(cancel_halfway):
            await ScreenText(Video(recording)).build()

    async def cancel(task):
        task.cancel()
        await asyncio.sleep(0.01)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(interrupted())
    ((start, end),) = ScreenText(Video(recording)).covered()
    assert start == 0 and 25 < end < 70
    assert_all_shown(built(recording).cues())
    assert reads.count("Quarterly results") == 1


def test_two_readers_share_the_work(recording, reads):
    async def both():
        return await asyncio.gather(*(ScreenText(Video(recording)).build() for _ in range(2)))

    assert asyncio.run(both()) == [True, True]
    assert_all_shown(ScreenText(Video(recording)).cues())
    assert reads.count("Thank you") == 1


def test_a_range_of_a_folder(recording, tmp_path):
    write_video(tmp_path / "1.mp4", lambda _: Image.new("RGB", (360, 640)), 10)
    shutil.copy(recording, tmp_path / "2.mp4")
    unread = ScreenText(Video(tmp_path))
    assert not asyncio.run(unread.build(seconds=0))
    assert (unread.covered(), unread.cues()) == ([], []) and unread.seconds_needed() > 0
    text = built(tmp_path, 40, 45)
    assert text.covered() == [(40, 45)]
    assert [(cue.start, cue.end, cue.text) for cue in text.cues()] == [
        (40, 45, "Thank you"),
        (40, 45, "Voucher XK-4471"),
    ]


def test_a_still_camera_with_a_clock_is_hardly_read(tmp_path, reads):
    video = write_video(tmp_path / "lake.mp4", lakeside([Visit(boat, "red", 60, 20)]), 200)
    assert built(video).cues() == []
    assert len(reads) <= 5


def test_a_line_of_which_only_a_part_stands_out_is_read_whole(recording, monkeypatch):
    blots = eye.blots
    monkeypatch.setattr(eye, "blots", lambda pixels: [b._replace(right=b.left + 15) for b in blots(pixels)])
    assert "Costs stayed flat" in [cue.text for cue in built(recording, 14, 15).cues()]


def test_a_line_that_is_noticed_late_was_there_before(recording, monkeypatch):
    overlooked, blots = [[]], eye.blots
    monkeypatch.setattr(eye, "blots", lambda pixels: overlooked.pop() if overlooked else blots(pixels))
    cues = built(recording, 24, 38).cues()
    assert [(cue.start, cue.text) for cue in cues] == [(24, "Thank you"), (24, "Voucher XK-4471")]


def test_read_text_gives_rows_with_their_boxes():
    image = Image.new("RGB", (400, 120), "white")
    for line in (("Total", 20, 12, 18), ("42.50", 300, 10, 18), ("Paid by card", 20, 80, 11)):
        write(ImageDraw.Draw(image), *line)
    lines = asyncio.run(ocr.read_text(image))
    assert [line.text for line in lines] == ["Total", "42.50", "Paid by card"]
    assert lines[1].box == pytest.approx((0.75, 0.1, 0.87, 0.26), abs=0.05)
    assert asyncio.run(ocr.read_text(Image.new("RGBA", (1, 1)))) == []


@pytest.mark.parametrize("size", [11, 16, 40])
def test_one_digit_differs_but_noise_and_light_do_not(size):
    def patch(text):
        image = Image.new("L", (size * 10, size * 2), "white")
        write(ImageDraw.Draw(image), text, 4, 4, size)
        return np.asarray(image)

    old = patch("Price 18.30")
    noise = np.random.default_rng(0).normal(0, 5, old.shape)
    assert compare(old, (old * 0.8 + noise).clip(0, 255).astype(np.uint8)).same
    assert not compare(old, patch("Price 18.80")).same


@given(st.lists(st.sets(st.tuples(st.integers(0, 4), st.sampled_from("ab")), max_size=5), max_size=8))
def test_the_lines_at_any_time_are_in_reading_order(screens):
    screens = [[f"{row}{text}" for row, text in sorted(dict(sorted(lines)).items())] for lines in screens]
    pieces = [
        Shown(time, time + 1, text, (0, int(text[0]), 1, int(text[0]) + 1))
        for time, lines in enumerate(screens)
        for text in reversed(lines)
    ]
    ordered = _in_reading_order(joined(pieces))
    for time, lines in enumerate(screens):
        assert [line.text for line in ordered if line.start <= time < line.end] == lines
