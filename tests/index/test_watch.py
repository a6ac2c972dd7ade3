import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFont

from longlook.drawing import write_video
from longlook.errors import InputError
from longlook.index.watch import find_change, kind_asked, lasting_changes, narrow, narrow_change
from longlook.index.watch.masks import bounds, overlap, padded, regions, window
from longlook.index.watch.pixels import median
from longlook.index.watch.place import Place
from longlook.times import format_time
from longlook.video import Video
from tests.fakes import COLOURS

WIDTH, HEIGHT = 192, 108
GROUND = Image.fromarray(np.random.default_rng(0).integers(95, 165, (27, 48), np.uint8)).resize(
    (WIDTH, HEIGHT)
)
LEFT, MIDDLE, RIGHT = ((x, 0.6, x + 0.08, 0.73) for x in (0.1, 0.45, 0.8))  # each 1% of the picture
WHOLE = (0, 0, 1, 1)
HOURS = 3600 * 2


def paint(image, box, colour):
    ImageDraw.Draw(image).rectangle(
        [edge * side for edge, side in zip(box, image.size * 2, strict=True)], colour
    )


def yard(things=(), walkers=(), day=600):
    """Things are (box, colour, from, until). Walkers are the same, but larger and never still."""

    def draw(time):
        image = GROUND.convert("RGB")
        for box, colour, start, end in things:
            if start <= time < end:
                paint(image, box, COLOURS[colour])
        for box, colour, start, end in walkers:
            if start <= time < end:
                paint(image, padded(box, 0.4 + 0.15 * (time % 3)), colour)
        light = np.full((HEIGHT, WIDTH, 1), 1 - 0.4 * time / day)
        light[30:, round(20 + 60 * time / day) :] *= 0.65  # a shadow that creeps
        noise = np.random.default_rng(round(time * 10)).integers(-3, 4, light.shape)
        image = Image.fromarray((image * light + noise).clip(0, 255).astype(np.uint8))
        paint(image, (0, 0, 0.3, 0.11), "black")
        ImageDraw.Draw(image).text((2, 0), format_time(time + 3300, 0), "white", ImageFont.load_default(10))
        return image

    return draw


def filmed(folder, draw, seconds, fps=1):
    return Video(write_video(folder / "film.mp4", draw, seconds, fps))


def times(transition):
    return transition.last.position, transition.first.position


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Two files. The red thing is taken by someone who hides it, and the blue one comes and goes."""
    things = [(LEFT, "red", 0, 412), (MIDDLE, "blue", 131, 300), (RIGHT, "green", 0, 600)]
    walkers = [(LEFT, "purple", *stay) for stay in ((0, 3), (200, 206), (409, 414), (500, 504))]
    draw = yard(things, [*walkers, (RIGHT, "purple", 100, 105)])
    folder = tmp_path_factory.mktemp("shop")
    for start in (0, 300):
        write_video(folder / f"{start}.mp4", lambda time, start=start: draw(start + time), 300)
    return Video(folder)


@pytest.fixture(scope="module")
def changes(shop):
    return sorted(lasting_changes(shop, (0, shop.duration)), key=lambda change: change.after)


def test_things_are_listed_but_not_the_clock_the_light_or_the_walkers(changes):
    assert [change.kind for change in changes] == ["appeared", "vanished", "vanished"]
    for change, box, when in zip(changes, (MIDDLE, MIDDLE, LEFT), (131, 300, 412), strict=True):
        assert overlap(change.box, box) > 0.8
        assert when - 30 < change.before[1] < when <= change.after[0] < when + 30


def test_a_look_lasts_until_the_next_change_of_its_place(changes):
    came, went, taken = changes
    assert came.after == went.before
    assert (taken.before[0], taken.after[1]) == (0, 600)


def test_changes_narrow_to_the_frame_across_files_and_around_the_taker(shop, changes):
    found = [narrow_change(shop, change) for change in changes]
    assert list(map(times, found)) == [(130, 131), (299, 300), (408, 414)]
    assert (found[1].last.video.name, found[1].first.video.name, found[1].first.time) == (
        "0.mp4",
        "300.mp4",
        0,
    )
    assert found[0].first.image.size == (WIDTH, HEIGHT)


@pytest.mark.parametrize("ends", [(0, 600), (202, 502), (405, 420), (410, 450), (380, 412)])
def test_a_loose_box_may_be_hidden_at_either_end(shop, ends):
    assert times(narrow(shop, padded(LEFT, 0.5), *ends)) == (408, 414)


@pytest.mark.parametrize(
    ("box", "ends"),
    [(RIGHT, (0, 600)), (RIGHT, (102, 160)), (MIDDLE, (50, 400)), ((0.2, 0.3, 0.4, 1), (0, 600))],
)
def test_a_box_that_ends_as_it_began_has_no_transition(shop, box, ends):
    assert narrow(shop, padded(box, 0.2), *ends) is None


@pytest.mark.parametrize(
    ("box", "ends"), [((0.5, 0, 0.4, 1), (0, 9)), ((0, 0, 90, 50), (0, 9)), (WHOLE, (9, 2))]
)
def test_bad_boxes_and_times_are_refused(shop, box, ends):
    with pytest.raises(InputError):
        narrow(shop, box, *ends)


def test_a_coat_that_looks_like_the_empty_ground_does_not_mislead(tmp_path):
    video = filmed(tmp_path, yard([(RIGHT, "red", 0, 96), (RIGHT, "red", 104, 140)]), 200)
    assert times(narrow(video, RIGHT, 0, 200)) == (139, 140)


def test_an_encoder_s_speck_on_a_strong_colour_is_no_change(tmp_path):
    def draw(time):
        image = GROUND.convert("RGB")
        paint(image, padded(MIDDLE, 0.5), (130, 15, 25))
        if time >= 50:
            paint(image, padded(MIDDLE, -0.2, least=-1), (130, 33, 25))
        return image

    assert narrow(filmed(tmp_path, draw, 100), padded(MIDDLE, 1), 0, 100) is None


@pytest.mark.parametrize("ends", [(0.2, 70), (30, 99.6), (30, 100)])
@pytest.mark.parametrize("too_busy_for_a_usual_look", [False, True])
def test_passers_by_at_the_ends_of_a_recording_are_no_change(
    tmp_path, monkeypatch, ends, too_busy_for_a_usual_look
):
    if too_busy_for_a_usual_look:
        monkeypatch.setattr(Place, "_usual", lambda *_: None)

    def draw(time):
        image = GROUND.convert("RGB")
        for shift in (time + 0.1, time - 99.8):
            left = MIDDLE[0] + 0.15 * shift
            paint(image, (left, 0.5, left + 0.06, 0.8), "purple")
        return image

    assert narrow(filmed(tmp_path, draw, 100, fps=2), padded(MIDDLE, 0.5), *ends) is None


def test_a_white_thing_that_slowly_takes_on_a_tint_has_not_changed(tmp_path):
    def draw(time):
        image = GROUND.convert("RGB")
        paint(image, padded(MIDDLE, 0.5), (round(240 - time / 6), 240, 255))
        return image

    assert narrow(filmed(tmp_path, draw, 280), padded(MIDDLE, 1), 0, 280) is None


def test_a_fluttering_tape_beside_a_thing_is_no_clock(tmp_path):
    def draw(time):
        image = GROUND.convert("RGB")
        paint(image, (0.2, 0.63, 0.7, 0.64), tuple(np.random.default_rng(int(time)).integers(0, 255, 3)))
        if time < 70:
            paint(image, (0.1, 0.6, 0.16, 0.66), COLOURS["red"])
        return image

    video = filmed(tmp_path, draw, 100)
    assert times(narrow_change(video, lasting_changes(video, (0, 100))[0])) == (69, 70)


def test_hours_take_few_frames(tmp_path, monkeypatch):
    draw = yard([(LEFT, "red", 0, 130)], day=HOURS)
    for name, seconds in (("0", 200), ("1", 100)):
        write_video(tmp_path / f"{name}.mp4", lambda time, late=name == "1": draw(time + 200 * late), seconds)
    for number in range(2, HOURS // 100 - 1):
        (tmp_path / f"{number}.mp4").hardlink_to(tmp_path / "1.mp4")
    video, counts = Video(tmp_path), []
    sample = video.sample

    def counted(count, *rest, **named):
        counts.append(count)
        return sample(count, *rest, **named)

    monkeypatch.setattr(video, "sample", counted)
    assert times(narrow(video, padded(LEFT, 1), 0, HOURS)) == (129, 130)
    assert sum(counts) < 250


def test_a_brief_dialog_box_on_a_screen_is_no_passer_by(tmp_path):
    def draw(time):
        image = Image.new("RGB", (WIDTH, HEIGHT), "white")
        if 50 <= time < 53.5:
            ImageDraw.Draw(image).text((60, 40), "Disk full", "black", ImageFont.load_default(14))
        return image

    assert times(narrow(filmed(tmp_path, draw, 120, fps=4), WHOLE, 51, 110)) == (53.25, 53.5)


@pytest.mark.parametrize(
    ("text", "colour", "box"),
    [("Saved", "#999999", (0.4, 0.35, 0.6, 0.5)), ("Error: disk full", "red", WHOLE)],
)
def test_small_print_on_a_screen_is_no_speck(tmp_path, text, colour, box):
    blank = Image.new("RGB", (1280, 720), "white")
    ImageDraw.Draw(printed := blank.copy()).text((600, 300), text, colour, ImageFont.load_default(16))
    video = filmed(tmp_path, lambda time: printed if time >= 5 else blank, 10)
    assert times(narrow(video, box, 2, 8)) == (4, 5)


def test_a_moving_camera_has_no_lasting_changes(tmp_path):
    video = filmed(tmp_path, lambda time: GROUND.rotate(5 * time).convert("RGB"), 60)
    assert lasting_changes(video, (0, 60)) == []


@pytest.mark.parametrize(
    "upset",
    [
        lambda image: Image.fromarray(np.roll(image, 3, 1)),
        lambda image: image.point(lambda level: level // 2),
    ],
    ids=["a knock", "a light switch"],
)
def test_a_change_of_the_whole_picture_is_no_thing_and_hides_none(tmp_path, upset):
    draw = yard([(LEFT, "green", 0, 100), (RIGHT, "red", 0, 70)], day=HOURS)
    video = filmed(tmp_path, lambda time: upset(draw(time)) if time >= 35 else draw(time), 100)
    (change,) = lasting_changes(video, (0, 100))
    assert times(narrow_change(video, change)) == (69, 70)


def test_a_span_of_one_frame_has_no_changes(shop):
    assert lasting_changes(shop, (10, 10.5)) == []
    assert narrow(shop, WHOLE, 10, 10.5) is None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When did the red parcel disappear?", [(408, 414)]),
        ("When was the blue one taken?", [(299, 300)]),
        ("When did the blue one turn up?", [(130, 131)]),
        ("When did the red parcel arrive?", []),
        ("When did the green bin disappear?", []),
    ],
)
def test_a_question_picks_its_change_or_none(shop, search_model, question, expected):
    def out_of_the_shade(image):
        return Image.fromarray((np.asarray(image) * (220 / np.max(image))).astype(np.uint8))

    embed = search_model.embed_pictures
    search_model.embed_pictures = lambda images, exact: embed(map(out_of_the_shade, images), exact=exact)
    found = asyncio.run(find_change(shop, (0, 600), question))
    assert [times(each.transition) for each in found] == expected


def test_without_the_search_model_changes_come_unscored(shop, monkeypatch):
    monkeypatch.setattr("longlook.extras.is_installed", lambda extra: extra != "local")
    (found,) = asyncio.run(find_change(shop, (0, 600), "a cat", "appeared"))
    assert (times(found.transition), found.score) == ((130, 131), None)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("¿Cuándo desapareció el paquete?", "vanished"),
        ("包裹是什么时候出现的", "appeared"),
        ("When was the parcel that was delivered stolen?", "changed"),
        ("the door", "changed"),
    ],
)
def test_the_verb_gives_the_kind(text, kind):
    assert kind_asked(text) == kind


@given(arrays(bool, st.tuples(st.integers(1, 30), st.integers(1, 30))))
def test_regions_share_out_a_mask_and_lie_in_their_bounds(mask):
    found = list(regions(mask))
    assert (sum(found, np.zeros(mask.shape, int)) == mask).all()
    assert all(region[window(bounds(region), mask.shape)].sum() == region.sum() for region in found)


@given(arrays(np.uint8, st.tuples(st.integers(1, 8), st.just(5))))
def test_the_quick_median_is_the_middle_value(rows):
    assert (median(list(rows)) == np.sort(rows, axis=0)[len(rows) // 2]).all()
