from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longlook import Video
from longlook.errors import InputError
from longlook.index.subtitles import Cue, Subtitles
from longlook.models import Limits
from longlook.strategies.atlas import Environment, Settings
from longlook.strategies.atlas import actions as act
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import Region
from tests.fakes import colours_in
from tests.strategies.atlas.readers import tiles
from tests.video import media

NUMBERS = [*range(20), 45, 46, 47, 90, *range(120, 150, 3)]
"""The frames of a video whose rate varies."""
SAMPLING = st.sampled_from(["fast", "exact"])


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return Video(media.write(tmp_path_factory.mktemp("uneven") / "uneven.mp4", numbers=NUMBERS))


def started(video, subtitles=None, **settings):
    env = Environment(Video(video), Settings(**{"cell": 64} | settings), subtitles=subtitles)
    env.reset()
    return env


def add(time, confidence=0.9):
    return act.AddToScratchpad(items=[act.Finding(timestamp=time, confidence=confidence, description="red")])


@settings(max_examples=25)
@given(st.integers(2, 6), SAMPLING, st.floats(0, 500), st.floats(0.01, 100), st.data())
def test_cells_tile_their_parent(squares, k, frames, start, length, data):
    env = Environment(Video(squares), Settings(grid=k, cell=32, depth="frame", frames=frames))
    env.reset(region := Region(start, start + length))
    while True:
        parts = [cell.region for cell in env.grid.cells]
        assert (parts[0].start, parts[-1].end) == (region.start, region.end)
        assert all(a.start < a.end == b.start for a, b in pairwise(parts))
        if act.Expand not in env.offered:
            break
        id = data.draw(st.sampled_from([id for id, cell in env.grid.live.items() if cell.expandable]))
        region = parts[id]
        env.step(act.Expand(cell_id=id))


@settings(max_examples=30)
@given(st.integers(2, 8), SAMPLING, st.sampled_from(NUMBERS))
def test_every_frame_is_reachable(uneven, k, frames, number):
    env, time = (
        Environment(uneven, Settings(grid=k, cell=160, depth="frame", frames=frames)),
        number / media.FPS,
    )
    env.reset()
    while not (found := [frame for frame in env.grid.picture.frames if abs(frame.time - time) < 1e-6]):
        (id,) = [id for id, cell in env.grid.live.items() if cell.region.holds(time)]
        env.step(act.Expand(cell_id=id))
        assert len(env.stack) < 8
    assert media.number_in(found[0].image) == number


@given(
    st.lists(st.tuples(st.integers(0, 60), st.sampled_from([1, 4, 6, 16]), st.integers(0, 3)), max_size=40)
)
def test_no_region_is_given_out_twice(squares, offers):
    frontier, claimed = Frontier(Environment(Video(squares), Settings(grid=2, cell=32)).memory), []
    for start, length, count in offers:
        frontier.add([Region(start, start + length)] * 2, first=start % 2)
        claimed += filter(None, [frontier.claim() for _ in range(count)])
    for earlier, later in combinations(claimed, 2):
        assert not later.is_mostly_in([earlier]) or later.length < earlier.length / 2


def test_actions_are_offered_only_when_valid(squares):
    always = {act.Zoom, act.Investigate, act.AddToScratchpad, act.Finished}
    env = started(squares)
    root = env.grid
    assert set(env.offered) == always | {act.Expand, act.MarkPromising}
    env.step(act.Expand(cell_id=43))
    assert (env.grid.region, set(env.offered)) == (Region(403.125, 412.5, 1), always | {act.Backtrack})
    with pytest.raises(InputError, match="Expand is not valid now"):
        env.step(act.Expand(cell_id=0))
    assert env.step(act.Backtrack()).pictures == [root.picture]
    env.step(act.MarkPromising(cell_ids=[1, 2, 3]))
    assert env.marked == [cell.region for cell in root.cells[1:3]]
    env.step(act.Finished())
    with pytest.raises(InputError, match="reset"):
        env.step(act.Zoom(timestamp=1))


@pytest.mark.parametrize(("depth", "deepest"), [(0, 0), (1, 1), (9, 4), ("auto", 4), ("frame", 5)])
def test_the_depth_limit(squares, depth, deepest):
    env = started(squares, grid=2, depth=depth)
    while act.Expand in env.offered:
        env.step(act.Expand(cell_id=next(id for id, cell in env.grid.live.items() if cell.expandable)))
    assert env.grid.region.depth == deepest


def test_zoom_and_investigate_look_without_moving(squares):
    env = started(squares, Subtitles([Cue(404, 405, "There it is")]))
    assert '(403.1-412.5s) "There it is"' in env.grid.legend
    zoomed = env.step(act.Zoom(timestamp="6:44.2"))
    assert (zoomed.text, zoomed.pictures[0].image.size) == ('@404.0s "There it is"', (160, 96))
    (strip,) = env.step(act.Zoom(timestamp=403, duration=4)).pictures
    assert [bool(colours_in(tile)) for tile in tiles(strip.image)[:5]] == [False, False, True, True, True]
    (after,) = env.step(act.Investigate(timestamp=590, direction="after")).pictures
    assert [frame.time for frame in after.frames] == [590 + n / 2 for n in range(20)]
    assert env.grid.region == env.root


def test_the_scratchpad_holds_only_confident_distinct_frames_that_were_seen(squares):
    env = started(squares, Subtitles([Cue(404, 405, "There it is")]))
    with pytest.raises(InputError, match="seen no frame"):
        env.step(add(403))
    env.step(act.Expand(cell_id=43))
    said = [
        env.step(add(*args)).text
        for args in [(404.1, 0.6), (404.1, 0.8), (404.5, 0.8), (404.5, 1), (408, 0.7)]
    ]
    assert [text.startswith("Kept") for text in said] == [False, True, False, True, True]
    sheet = env.memory.sheet()
    assert sheet.legend.splitlines()[0] == '[A] @404.5s (6:44.50), confidence 1. red Subtitle: "There it is"'
    assert [colours_in(tile) for tile in tiles(sheet.picture.image)] == [["red"]] * 2


def test_a_region_without_evidence_is_blacked_out(squares):
    env = started(squares, grid=2)
    env.reset(env.grid.cells[1].region)
    env.step(act.Finished())
    seen = env.reset()
    assert [tile.getpixel((30, 40)) == (0, 0, 0) for tile in tiles(seen.pictures[0].image)] == [0, 1, 0, 0]
    assert "#1" not in seen.text
    with pytest.raises(InputError, match="no cell 1"):
        env.step(act.Expand(cell_id=1))


@pytest.mark.parametrize(
    ("side", "short_side", "k"), [(2600, None, 8), (2048, 768, 8), (768, None, 5), (200, None, 2)]
)
def test_a_sheet_is_drawn_at_the_size_that_the_model_sees(squares, side, short_side, k):
    limits = Limits(9, side, side**2, 10**5, short_side=short_side)
    env = Environment(Video(squares), limits=limits)
    image = env.reset().pictures[0].image
    assert (len(env.grid.cells), limits.seen_size(*image.size)) == (k**2, image.size)
    assert image.width > 0.9 * side or image.height > 0.9 * short_side


@pytest.mark.parametrize("frames", ["fast", "exact"])
def test_damage_is_marked_as_unreadable(tmp_path, frames):
    env = started(media.wipe(media.write(tmp_path / "damaged.mp4"), 2, 3), grid=3, frames=frames)
    assert "#3 unreadable" in env.grid.legend
    assert env.grid.cells[0].frame and env.grid.cells[-1].frame
    assert env.step(act.Zoom(timestamp=2.5)).pictures == ()
