import asyncio
import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import longlook
from longlook.errors import InputError
from longlook.models import Message, ModelError, Reply, Spend
from tests.fakes import FakeModel, colours_in, names_the_colour, squares_video
from tests.models.hosted.server import Server
from tests.models.hosted.wires import Call
from tests.strategies.atlas.lamp import lamp_video
from tests.strategies.atlas.readers import (
    LampFinder,
    Spotter,
    as_prompt,
    cells_in,
    colour_of,
    keep,
    kind_of,
    tiles,
)

QUICK = "grid=4,cell=64"


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """Of the sixteen 10 s cells, red fills the third and blue the thirteenth."""
    return squares_video(
        tmp_path_factory.mktemp("two") / "two.mp4", 160, [("red", 20, 30), ("blue", 120, 130)]
    )


def ask(video, reader=None, spelling="", question="Which colours appear?", model=None, **flags):
    model = model or FakeModel(reader or Spotter())
    return longlook.ask(video, question, strategy=f"atlas:{QUICK},{spelling}", model=model, **flags)


def kinds(model):
    return [kind_of(as_prompt(request)) for request in model.requests]


def test_a_lamp_is_pinned_to_its_frame_and_ten_hours_cost_little_more_than_ten_minutes(tmp_path):
    frames = {}
    for seconds, fps in [(60, 25), (600, 25), (3600, 5), (36_000, 2)]:
        first_lit = int(seconds * fps * 0.618)
        video = lamp_video(tmp_path / f"{seconds}.mp4", seconds, fps, first_lit)
        answer = ask(video, LampFinder(), "grid=8,cell=48,depth=frame", "When does the lamp come on?")
        assert answer.status == "answered"
        assert answer.evidence[0].time == pytest.approx(first_lit / fps, abs=1e-6)
        frames[seconds] = answer.usage.frames
    assert frames[36_000] <= 3 * frames[600]


@pytest.mark.parametrize(("question", "mode"), [("Which colours?", "dfs"), ("In what order?", "bfs")])
@pytest.mark.parametrize("frames", ["fast", "exact"])
def test_the_question_chooses_the_mode_and_both_find_the_evidence(two, question, mode, frames):
    model = FakeModel(Spotter())
    answer = ask(two, None, f"frames={frames}", question, model, options=["blue then red", "red then blue"])
    assert (answer.choice, answer.status, answer.details["mode"]) == ("B", "answered", mode)
    assert [(colours_in(item.image), item.time // 10) for item in answer.evidence] == [
        (["red"], 2),
        (["blue"], 12),
    ]
    tools = {tool.name for request in model.requests for tool in request.tools}
    assert ("INVESTIGATE" in tools) == (mode == "dfs")
    assert all("coloured squares" in as_prompt(request).text for request in model.requests[1:])


def test_a_follow_up_comes_with_the_earlier_question(two):
    model = FakeModel(Spotter())
    ask(two, None, "", "And which came first?", model, earlier=[ask(two)])
    told = "Q: Which colours appear?\nA: red then blue"
    assert all(told in as_prompt(request).text for request in model.requests)


def test_over_http_tokens_are_counted_by_role(two):
    with Server(Spotter().answer, cached_share=0.5) as server:
        answer = ask(two, model="openai-chat:gpt-4.1", base_url=server.url)
    assert answer.text == "red then blue"
    tokens = answer.details["tokens"]
    assert set(tokens) == {"master", "worker"}
    assert (
        sum(t["effective_tokens"] for t in tokens.values())
        == server.billed.tokens - server.billed.cached_tokens
    )


def test_workers_run_at_once(two):
    class Crowded(FakeModel):
        waiting = asyncio.Barrier(5)

        async def reply(self, request):
            if request.tools:
                await asyncio.wait_for(self.waiting.wait(), 20)
            return await super().reply(request)

    answer = ask(two, None, "workers=5,steps=1,total_steps=5", model=Crowded(Spotter()), end=20.0, start=0)
    assert len(answer.details["explored"]) == 5


def test_the_first_plausible_evidence_is_put_to_the_test(two):
    assert ask(two, None, "workers=1,confirm=0").text == "red"
    assert ask(two, None, "workers=1").text == "red then blue"
    assert ask(two, None, "workers=1,confirm=0,sure=0.9,total_steps=6").text == "red then blue"


@pytest.mark.parametrize(("trust", "text"), [("lean", "green"), ("check", "red"), ("doubt", "red")])
def test_a_subtitle_alone_sends_a_worker_to_look(two, tmp_path, trust, text):
    (tmp_path / "said.srt").write_text("1\n00:00:16,000 --> 00:00:18,000\ngreen is coming\n")
    answer = ask(two, None, f"subtitles={trust},workers=1,confirm=0", subtitles=tmp_path / "said.srt")
    assert (answer.text.split()[0], answer.details["subtitles_alone"]) == (text, trust == "lean")


@pytest.mark.parametrize(("trust", "stopped"), [("check", "sufficient"), ("doubt", "all_explored")])
def test_an_answer_that_no_frame_confirms_says_so(squares, tmp_path, caplog, trust, stopped):
    (tmp_path / "said.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\ngreen, she said\n")
    answer = ask(
        squares, None, f"grid=2,subtitles={trust},confirm=0", subtitles=tmp_path / "said.srt", end=320
    )
    assert (answer.text, answer.details["stopped"]) == ("green", stopped)
    assert "rests on subtitles alone" in caplog.text


def test_the_master_erases_noise_and_sends_a_worker_between_the_evidence(tmp_path):
    class Inferring(Spotter):
        def review(self, prompt):
            gap = {
                "action": "CONTINUE",
                "explore": [{"start": 64, "end": 72}],
                "erase": ["A"],
                "evidence": ["B"],
            }
            return super().review(prompt) | ({} if "64.0-72.0s" in prompt.text else gap)

    squares = [("red", 20, 30), ("green", 68, 69), ("blue", 120, 130)]
    answer = ask(squares_video(tmp_path / "v.mp4", 160, squares), Inferring(), "confirm=0")
    assert answer.text == "green then blue"


def test_marked_cells_are_scanned_a_level_down_and_dead_zones_go_black(squares):
    class Marking(Spotter):
        def probe(self, prompt):
            return {"top": [{"id": id} for id in (0, 10)]}

        def work(self, prompt):
            lit = [cell.id for cell in cells_in(prompt) if cell.colour]
            if lit and "MARK_PROMISING" in prompt.tools:
                return [Call("MARK_PROMISING", {"cell_ids": lit[:1]}), Call("FINISHED", {})]
            return super().work(prompt)

    model = FakeModel(Marking())
    answer = ask(squares, None, "mode=bfs,confirm=0", model=model)
    assert [round(end - start, 1) for start, end in answer.details["explored"]] == [37.5, 37.5, 2.3]
    assert (answer.text, answer.details["dead_share"]) == ("red", 1 / 16)
    root = model.requests[kinds(model).index("review")].pictures[0]
    assert len(root.frames) == 14
    assert root.image.getpixel((30, 40)) == (0, 0, 0)


@pytest.mark.parametrize("failure", [ModelError("Broken."), RuntimeError("A bug."), None])
@pytest.mark.parametrize(("failures", "text"), [(1, "red then blue"), (2, "blue")])
def test_a_failed_worker_loses_neither_the_run_nor_at_first_its_region(two, caplog, failure, failures, text):
    class Failing(Spotter):
        left = failures * (1 if failure else 3)

        def work(self, prompt):
            if self.left and cells_in(prompt)[0].colour == "red":
                self.left -= 1
                if failure:
                    raise failure
                return "I would rather chat."
            return super().work(prompt)

    answer = ask(two, Failing(), "confirm=2")
    assert (answer.text, answer.status) == (text, "answered")
    assert answer.details["abandoned"] == [[20, 30]] * (failures - 1)
    assert "A worker failed, so 0:20.0 to 0:30.0" in caplog.text


REFUSAL = Reply(Message("assistant", ["No."]), Spend(), "refused")
BAD_REPLIES = [
    ("probe", '{"top": [', "one JSON object"),
    ("probe", {"top": [{"id": 99}]}, "Cell 99 is not open"),
    ("work", Call("ZOOM", {"timestamp": 999}), "outside the video"),
    ("work", Call("ADD_TO_SCRATCHPAD", {"items": [{"timestamp": 77}]}), "seen no frame at 77"),
    ("work", Call("BACKTRACK", {}), "not on offer"),
    ("work", REFUSAL, "You declined"),
    ("decide", {"reasoning": "", "answer": "red", "evidence": ["Q"]}, "labelled Q"),
]


def spoiled(kind, bad, times):
    left = Counter({kind: times})
    good, wrong = Spotter(), Spotter()
    setattr(wrong, kind, lambda prompt: bad)

    def respond(request):
        if left[kind_of(as_prompt(request))] <= 0:
            return good(request)
        left[kind] -= 1
        return bad if isinstance(bad, Reply) else wrong(request)

    return FakeModel(respond)


@pytest.mark.parametrize(("kind", "bad", "reason"), BAD_REPLIES)
def test_a_bad_reply_goes_back_with_the_reason_and_then_ends_in_a_status(two, kind, bad, reason):
    model = spoiled(kind, bad, 1)
    assert ask(two, model=model).text == "red then blue"
    assert any(reason in request.messages[-1].text for request in model.requests)
    answer = ask(two, model=spoiled(kind, bad, 999))
    assert (answer.status, answer.choice, answer.evidence) == ("invalid_reply", None, [])


def test_evidence_outlives_a_master_that_cannot_analyse_it(two):
    bad = {"reasoning": "", "confidence": 0, "action": "CONTINUE", "explore": [{"start": 0, "end": 100}]}
    answer = ask(two, model=spoiled("review", bad, 999))
    assert (answer.text, answer.details["stopped"]) == ("red then blue", "invalid_reply")


def test_nothing_found_is_said_so_and_no_option_is_guessed(two):
    answer = ask(two, options=["red", "blue"], start=40, end=100)
    assert (answer.status, answer.choice, answer.details["stopped"]) == ("not_found", None, "all_explored")
    assert all(40 <= time < 100 for time in answer.coverage.looked_at)


@pytest.mark.parametrize("flags", [{"spelling": "depth=0"}, {"start": 15, "end": 29}])
def test_with_no_cell_to_open_the_master_reads_the_root_alone(two, flags):
    answer = ask(two, **flags)
    assert (answer.text, set(answer.usage.by_role)) == ("red", {"master"})


def test_a_folder_is_searched_as_one_timeline(two, tmp_path):
    squares_video(tmp_path / "1.mp4", 160, [])
    shutil.copy(two, tmp_path / "2.mp4")
    (item, *_) = ask(tmp_path, None, "grid=6").evidence
    assert (item.video.name, item.time // 10, item.position - item.time) == ("2.mp4", 2, 160)


def test_prompts_repeat_their_start_so_that_caches_hit(two):
    model = FakeModel(Spotter())
    ask(two, None, "workers=1", model=model)
    steps = [request for request in model.requests if request.tools]
    assert steps[1].messages[:2] == steps[0].messages
    assert len({request.messages[0].text for request in steps}) == 1
    review = kinds(model).index("review")
    analysis, probe = (request.messages[1].parts for request in model.requests[review : review + 2])
    assert analysis[:-1] == probe[:-1]


def test_a_small_model_is_led_through_the_grids_by_one_word_questions(two):
    def respond(request):
        if "A" in request.choices:
            return names_the_colour(request)
        seen = [colour_of(tile) == "red" for tile in tiles(request.pictures[0].image)]
        if "Yes" in request.choices:
            return "yes." if any(seen) else "no."
        return f"Picture {max(request.choices, key=lambda id: seen[int(id)])}"

    model = FakeModel(respond, small=True, picture_side=512)
    answer = longlook.ask(two, "Which colour?", ["green", "red"], "atlas", model)
    assert (answer.choice, answer.status, answer.details["evidence_items"]) == ("B", "answered", 1)
    assert 20 <= answer.evidence[0].time < 30
    assert all(max(picture.image.size) <= 512 for request in model.requests for picture in request.pictures)


class Greedy(Spotter):
    """Never satisfied, and keeps all that it sees."""

    def work(self, prompt):
        cells = cells_in(prompt)
        looks = [Call("INVESTIGATE", {"timestamp": cells[-1].time, "direction": "before"})]
        return [keep(cell, description="word " * 200) for cell in cells[::6]] + looks * (
            "INVESTIGATE" in prompt.tools
        )

    def review(self, prompt):
        return {"reasoning": "", "confidence": 0, "action": "CONTINUE"}

    def decide(self, prompt):
        return {"reasoning": "", "answer": "decided", "evidence": ["A" if "[A]" in prompt.text else 0]}


@settings(max_examples=20)
@given(st.integers(8, 300), st.integers(6000, 40_000), st.integers(1, 12), st.integers(1, 5))
def test_no_budget_is_overrun_and_the_decision_is_still_made(two, frames, tokens, steps, workers):
    answer = ask(
        two, Greedy(), f"steps=3,total_steps={steps},workers={workers}", max_frames=frames, max_tokens=tokens
    )
    assert answer.usage.frames <= frames
    assert answer.usage.input_tokens + answer.usage.output_tokens <= tokens
    assert answer.details["steps"] <= steps
    assert answer.text == "decided"
    assert answer.status == ("out_of_budget" if answer.exhausted else "answered")


@pytest.mark.parametrize(
    ("preset", "words"),
    [("sport", "commentary"), ("lecture", "ZOOM on every"), ("surveillance", "Scan this one")],
)
def test_presets_reach_the_workers(two, tmp_path, preset, words):
    (tmp_path / "said.srt").write_text("1\n00:00:21,000 --> 00:00:22,000\nred\n")
    model = FakeModel(Spotter())
    ask(two, None, f"preset={preset},total_steps=2", model=model, subtitles=tmp_path / "said.srt")
    assert words in model.requests[kinds(model).index("work")].messages[0].text


@pytest.mark.parametrize("spelling", ["depth=-1", "depth=deep", "preset=opera", "workers=0", "sure=2"])
def test_a_bad_setting_is_named(two, spelling):
    with pytest.raises(InputError, match=spelling.partition("=")[0]):
        ask(two, None, spelling)
