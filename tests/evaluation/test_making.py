"""Generated and lengthened sets, checked against the pixels of their videos."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from longlook import InputError, Video, drawing
from longlook.evaluation import generate, lengthen, load_questions
from longlook.evaluation.generator import make_case
from longlook.evaluation.generator.cases import KINDS, SHAPES
from longlook.index.subtitles import load_subtitles
from longlook.times import parse_time
from tests.evaluation.support import about, lines
from tests.fakes import colours_in

NAMES = {shape: name for name, shape in SHAPES.items()}


def shows(image, colour):
    return (abs(np.asarray(image, int) - ImageColor.getrgb(colour)).max(axis=2) < 20).sum() > 500


def solve(kind, case):
    """The options that are true of the scene."""
    visits = sorted(case.visits, key=lambda visit: visit.start)
    named = [(NAMES.get(visit.shape), visit) for visit in visits]
    asked = [visit for name, visit in named if name and f" {name}" in case.question]
    true = {
        "brief": lambda option: option in [visit.colour for visit in asked],
        "count": lambda option: int(option) == len(asked),
        "order": lambda option: option.split(", then ") == [name for name, _ in named],
        "text": lambda o: any(
            f" {v.colour} " in case.question and v.shape.keywords["code"] == o for v in visits
        ),
        "change": lambda option: parse_time(option) == visits[0].seconds,
        "absent": lambda option: all(option != f"The {visit.colour} {name}" for name, visit in named),
        "topic": lambda option: Counter(name for name, _ in named).most_common(1)[0][0] in option,
    }[kind]
    return list(filter(true, case.options))


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(), seconds=st.integers(140, 36_000))
def test_exactly_one_option_is_true(kind, seed, seconds):
    case = make_case(kind, seed, seconds)
    assert solve(kind, case) == [case.answer] and len(set(case.options)) == 4
    times = sorted((v.start, v.start + v.seconds) for v in case.visits if v.shape is not drawing.parcel)
    assert all(first[1] < then[0] for first, then in pairwise([*times, (seconds + 1, None)]))


@pytest.mark.parametrize("kind", KINDS)
def test_no_letter_is_a_good_guess(kind):
    cases = [make_case(kind, seed, 600) for seed in range(400)]
    assert max(Counter(case.options.index(case.answer) for case in cases).values()) < 130


def test_spans_are_exact_to_the_frame(tmp_path):
    path = generate(tmp_path, ["brief", "change"], length=60, event_seconds=2)
    brief, change = load_questions(path)
    ((start, end),) = brief.spans
    frames = Video(brief.video).frames_at([start - 1, start, end - 1, end])
    assert [shows(frame.image, brief.lettered[brief.answer]) for frame in frames] == [
        False,
        True,
        True,
        False,
    ]
    frames = Video(change.video).frames_at([change.spans[0][0], change.lettered[change.answer]])
    assert [shows(frame.image, "#b5803c") for frame in frames] == [True, False]
    with pytest.raises(InputError, match="would be lost"):
        generate(tmp_path, ["brief"], length=60, event_seconds=2, seed=1)


@pytest.mark.parametrize("size", [{"length": "1001h"}, {"count": 10**9}])
def test_a_set_too_large_to_use_is_refused(tmp_path, size):
    with pytest.raises(InputError, match=f"--{next(iter(size))}"):
        generate(tmp_path, **size)


def test_a_set_with_no_answers_is_not_lengthened(clips, tmp_path):
    with pytest.raises(InputError, match="No question has an answer"):
        lengthen([about(path, colour, answer=None) for colour, path in clips.items()], tmp_path)


def test_a_lengthened_video_holds_its_target_once_with_spans_and_subtitles_moved(clips, tmp_path, caplog):
    items = [about(path, colour, colour, spans=[(10, 20)]) for colour, path in clips.items()]
    said = lines(tmp_path / "said.json", [{"start": 112, "end": 114, "text": "look"}])
    items[0] = replace(items[0], subtitles=said, subtitles_offset=100)
    path = lengthen([*items, about(tmp_path / "gone.mp4", "gone")], tmp_path / "a", length="10m")
    moved = load_questions(path)
    assert [item.id for item in moved] == list(clips) and "gone.mp4" in caplog.text
    for item in moved:
        video, ((start, end),) = Video(item.video), item.spans
        frames = video.frames_at(range(15, 600, 40))
        assert (video.duration, end - start) == (600, 10)
        assert [frame.position for frame in frames if colours_in(frame.image) == [item.id]] == [start + 5]
    cues = load_subtitles(Video(moved[0].video), moved[0].subtitles).cues
    assert [(cue.start, cue.text) for cue in cues] == [(moved[0].spans[0][0] + 2, "look")]
    assert lengthen(items, tmp_path / "b", length="10m").read_text() == path.read_text()
    assert lengthen(items, tmp_path / "c", length="10m", seed=1).read_text() != path.read_text()
