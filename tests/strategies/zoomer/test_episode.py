"""The state machine and its wire format, with no model."""

import math
import re
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longlook.models import Message
from longlook.strategies.zoomer import wire
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.video import Video
from tests.strategies.zoomer.players import zoom

LIMITS = (25_088, 100_352, 28)


def played(path, *replies, span=None, **rules):
    episode = Episode(Video(path), "What <image> is it?", Settings(**{"glance": 2} | rules), span=span)
    for reply in replies:
        if not episode.over:
            episode.step(Message("assistant", [reply]))
    return episode


def written(message):
    return "".join(part if isinstance(part, str) else "[]" for part in message.parts)


def times(pictures):
    return [picture.frames[0].position for picture in pictures]


def test_the_wire_format(flashes):
    episode = played(flashes, zoom(10, 11, 3), "<think>So.</think>\n<answer>\nB.\n</answer>", frames="exact")
    assert [message.role for message in episode.messages] == ["system", *["user", "assistant"] * 2]
    assert written(episode.messages[1]) == "<frame0_time0.00s>[]<frame1_time159.88s>[]\nWhat <image> is it?"
    frames = re.escape("<frame0_time10.00s>[]<frame1_time10.50s>[]<frame2_time11.00s>[]")
    assert re.fullmatch(f"<tool_response>\n.+\n{frames}\n</tool_response>\n.+", written(episode.messages[3]))
    assert (episode.over, episode.answer) == (True, "B.")
    assert (episode.request().stop, episode.request().max_tokens) == (["</video_zoom>"], 4096)


def test_a_short_video_is_glanced_at_every_two_seconds(flashes):
    assert times(played(flashes, span=(30, 37), glance=64, frames="exact").glance) == [30, 32, 34, 36]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ('{"segment": [0, 17], "fps": 1}', "gives 17 frames, and must give 1 to 16"),
        ('{"segment": [0, 0.5], "fps": 1}', "gives 0 frames"),
        ('{"segment": [5, 5], "fps": 1}', "end after it starts"),
        ('{"segment": [160, 164], "fps": 1}', "only from 0.00 to 160.00"),
        ('{"segment": [0, 4], "fps": -1}', "fps: Input should be greater than 0"),
        ('{"segment": [0, NaN], "fps": 1}', "finite"),
        ('{"segment": [-1e308, 1e308], "fps": 1e308}', "must give 1 to 16"),
        ('{"segment": [0, 4]}', "fps: Field required"),
        ('{"segment": [0, 4], "fps": 1} {"segment": [4, 8], "fps": 1}', "one JSON object"),
    ],
)
def test_a_bad_zoom_gets_an_error_and_uses_its_turn(flashes, arguments, problem):
    episode = played(flashes, f"<think></think><video_zoom>{arguments}</video_zoom>", zooms=1)
    text = episode.messages[-1].text
    assert re.match(f"<tool_response>\n.*{problem}.*\n</tool_response>\n", text)
    assert "no zooms left" in text and len(episode.pictures) == 2


def test_a_zoom_is_read_leniently_and_clipped(flashes):
    loose = 'Use <video_zoom>\n<video_zoom>\n{"segment": ["2.1", 4.1],\n"fps": 8, "why": 1}\n</video_zoom>'
    first, second = played(flashes, loose, zoom(158, 162, 1)).turns
    assert len(first.clip) == 16
    assert len(second.clip) == 4 and min(times(second.clip)) >= 158


def test_a_zoom_in_the_last_turn_is_not_run(flashes):
    episode = played(flashes, zoom(0, 2, 1), "<answer>A</answer>" + zoom(0, 2, 1), zooms=1)
    assert (episode.over, episode.answer, len(episode.pictures)) == (True, None, 4)
    with pytest.raises(RuntimeError):
        episode.step(Message("assistant", ["<answer>A</answer>"]))


def test_a_fixed_rate_replaces_the_model_s(flashes):
    episode = played(flashes, zoom(0, 4, 100), zoom_fps=2)
    assert len(episode.turns[0].clip) == 8 and "fixed at 2" in episode.messages[0].text


@settings(max_examples=25)
@given(
    st.lists(
        st.builds(zoom, st.floats(-5, 60), st.floats(0, 170), st.floats(0, 0.3)), min_size=3, max_size=3
    ),
    st.sampled_from(["fast", "exact"]),
)
def test_no_episode_passes_its_caps_or_leaves_its_span(flashes, replies, frames):
    episode = played(flashes, *replies, span=(10, 90), zooms=2, zoom_frames=6, max_pixels=3136, frames=frames)
    assert episode.over and len(episode.turns) == 3
    assert all(
        len(turn.clip) <= 6 and times(turn.clip) == sorted(set(times(turn.clip))) for turn in episode.turns
    )
    assert all(10 <= time <= 90 for time in times(episode.pictures))


@given(st.lists(st.sampled_from([*'{}[],:"1-e', '"segment"', '"fps"', "<answer>", "</answer>", "\\boxed{"])))
def test_parsers_raise_only_advice(words):
    text = "".join(words)
    assert wire.read_answer(text) is None or "</answer>" in text
    with suppress(ValueError):
        assert wire.read_zoom(text).frames >= 0


@pytest.mark.parametrize(
    ("written", "read"),
    [("\\boxed{ B }.", "B"), ("\\boxed{\\frac{1}{2}}", "\\frac{1}{2}"), ("} \\boxed{B", "} \\boxed{B")],
)
def test_a_boxed_answer_is_unwrapped(written, read):
    assert wire.read_answer(f"<answer>{written}</answer>") == read


def test_unclosed_boxes_are_read_quickly():
    boxes, started = "\\boxed{" * 200_000, time.thread_time()
    assert wire.read_answer(f"<answer>{boxes}</answer>") == boxes
    assert time.thread_time() - started < 1  # a regular expression took minutes


@pytest.mark.parametrize("size", [(1920, 1080), (1280, 720), (634, 357), (634, 356)])
def test_a_wide_frame_is_420_by_224(size):
    assert wire.frame_size(size, *LIMITS) == (420, 224)


@given(st.integers(16, 4000), st.floats(0.25, 4))
def test_every_frame_is_whole_patches_within_the_limits(height, aspect):
    size = wire.frame_size((round(height * aspect), height), *LIMITS)
    assert 25_088 <= math.prod(size) <= 100_352 and size[0] % 28 == size[1] % 28 == 0
