"""Whole runs."""

import json
import re
import shutil

import pytest

import longlook
from longlook import events
from longlook.errors import InputError
from longlook.models import Message, PassingError, ToolCall
from longlook.run import gate
from tests.fakes import FakeModel, colours_in, names_the_colour, squares_video
from tests.models.hosted.server import Server
from tests.models.hosted.wires import Call
from tests.strategies.lenswalk.players import (
    OPTIONS,
    QUESTION,
    finish,
    focus,
    play,
    responder,
    scan,
    scripted,
    stitch,
)

SQUARES = [("blue", 130, 142), ("red", 910, 922), ("green", 1650, 1662)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return squares_video(tmp_path_factory.mktemp("three") / "three.mp4", 1800, SQUARES, fps=1)


def ask(video, respond=None, settings="", options=OPTIONS, model=None, **flags):
    model = model or FakeModel(respond or responder())
    return longlook.ask(video, QUESTION, options, f"lenswalk:{settings}", model, **flags), model


def plans(model):
    return [request for request in model.requests if request.tools]


def observations(model):
    return [request for request in model.requests if request.messages[0].text.startswith("Query:")]


def results(model):
    return [message.text for message in plans(model)[-1].messages if message.role == "tool"]


def offered(model):
    return [[tool.name.removesuffix("_observer") for tool in request.tools] for request in plans(model)]


def hosted(prompt):
    said = play(prompt.parts)
    return said if isinstance(said, str) else Call(*said)


@pytest.mark.parametrize("frames", ["fast", "exact"])
def test_it_orders_three_far_apart_events_with_all_three_tools_and_its_memory(video, frames):
    answer, model = ask(video, settings=f"frames={frames}")
    assert (answer.text, answer.status) == ("blue, red, green", "answered")
    assert [look["tool"] for look in answer.details["looks"]] == ["scan", "focus", "stitch"]
    assert answer.details["looks"][0]["frames"] == 180
    assert answer.details["pattern"] == "integrative verify"
    for evidence, (colour, start, end) in zip(answer.evidence, SQUARES, strict=True):
        assert colours_in(evidence.image) == [colour] and start <= evidence.time < end
    assert not any(request.pictures for request in plans(model))
    assert not any(QUESTION in request.messages[0].text for request in observations(model))
    tables = [m for m in plans(model)[-1].messages if m.text.startswith("[Subject Registry]")]
    assert tables == [plans(model)[-1].messages[-1]]


@pytest.mark.parametrize("switch", ["memory=false", "anchors=off"])
def test_that_plan_fails_without_its_memory_or_its_anchors(video, switch):
    answer, _ = ask(video, settings=switch)
    assert (answer.status, answer.evidence) == ("not_found", [])


def test_over_http_a_text_only_reasoner_directs_parallel_looks(video, monkeypatch):
    monkeypatch.setenv("LONGLOOK_CHECK_SERVER", "false")
    with Server(hosted, delay=0.1) as server:
        answer, _ = ask(video, None, "reasoner=planner", model="eyes", base_url=server.url)
    assert answer.text == "blue, red, green" and server.most_at_once > 1
    assert all(bool(prompt.pictures) == (prompt.body["model"] == "eyes") for prompt in server.prompts)


def test_a_look_beyond_the_endpoint_s_picture_limit_is_packed(video, monkeypatch):
    monkeypatch.setenv("LONGLOOK_CHECK_SERVER", "false")
    script = iter([Call(*stitch((0, 100), (900, 928))), "Grey, then red.", Call(*finish("A"))])
    with Server(lambda prompt: next(script)) as server:
        answer, _ = ask(video, model="anthropic:claude-sonnet-5-5", base_url=server.url)
    look = server.prompts[1]
    assert len(look.pictures) <= 100
    assert len(re.findall(r"Frame \d+, at", look.text)) == len(answer.coverage.looked_at) == 128


def test_a_look_beyond_the_context_is_split(video):
    model = FakeModel(scripted(stitch((100, 164), (884, 948)), finish("C", 1)), context_tokens=6000)
    answer, _ = ask(video, model=model, settings="memory=false")
    assert [len(request.pictures) for request in observations(model)] == [32] * 4
    assert [colours_in(evidence.image) for evidence in answer.evidence] == [
        ["blue"],
        ["blue"],
        ["red"],
        ["red"],
    ]


def test_a_repeated_look_is_pointed_out_and_not_paid_for(video):
    looks = [focus(130, 140), focus(130, 140, "which colour"), focus(130, 140, "How large?")]
    answer, model = ask(video, scripted(*looks, finish("C")))
    assert (answer.usage.frames, len(observations(model))) == (10, 2)
    assert ["very frames in look 1" in result for result in results(model)] == [False, True, True]
    assert "Squares: blue" in results(model)[1]
    assert (answer.details["pattern"], answer.details["repeats"]) == ("static repetition", 2)


def test_the_twentieth_call_must_be_finish(video):
    answer, model = ask(video, scripted(*(focus(n, n + 1) for n in range(19)), "Answer: B"))
    assert (answer.choice, answer.status, len(plans(model))) == ("B", "answered", 20)
    assert offered(model)[-1] == ["finish"]


def test_errors_go_back_as_results_and_cost_a_turn(video):
    script = [
        finish("A"),
        focus(2000, 2010),
        [focus(130, 132), focus(0, 9)],
        scan(0, 9),
        finish("Z"),
        finish("C"),
    ]
    answer, model = ask(video, scripted(*script))
    expected = [
        "not on offer",
        "lie in [0.00, 1800.00]",
        "blue",
        "one call a turn",
        "exactly one",
        "one letter",
    ]
    assert all(words in result for words, result in zip(expected, results(model), strict=True))
    assert "Calls left: 15." in results(model)[-1]
    assert (answer.choice, answer.usage.frames) == ("C", 2)


def test_a_model_that_cannot_plan_still_answers_from_frames(video, caplog):
    model = FakeModel(lambda request: "Hm." if request.tools else names_the_colour(request))
    answer, _ = ask(video, model=model, options=None, start=900, end=930)
    assert (answer.text, len(plans(model))) == ("red", 3)
    assert "evenly spread" in caplog.text


@pytest.mark.parametrize(
    ("settings", "tools"),
    [
        ("scan=false", ["segment", "stitched", "finish"]),
        ("focus=false", ["scan", "stitched", "finish"]),
        ("stitch=false", ["scan", "segment", "finish"]),
        ("scans=1", ["segment", "stitched", "finish"]),
        ("verify=true", ["scan", "segment", "stitched"]),
    ],
)
def test_switches_withdraw_tools(video, settings, tools):
    _, model = ask(
        video, scripted(scan(0, 8, num_slices=1), focus(0, 2), stitch((0, 2)), finish("A")), settings
    )
    assert offered(model)[2] == tools


def test_no_tool_at_all_is_bad_input(video):
    with pytest.raises(InputError, match="all off"):
        ask(video, settings="scan=false,focus=false,stitch=false")


def test_the_paper_s_anchors_and_preview(video):
    answer, model = ask(video, scripted(focus(100, 125, fps=0.2), finish("A")), "anchors=bins,preview=3")
    anchors = re.findall(r"Seconds \[(.*)]:((?:\nFrame \d:)+)", observations(model)[0].messages[0].text)
    bins = [("100.00, 110.00", 2), ("110.00, 120.00", 2), ("120.00, 125.00", 1)]
    assert [(span, frames.count("Frame")) for span, frames in anchors] == bins
    assert (len(plans(model)[0].pictures), answer.usage.frames) == (3, 8)


def test_subtitles_reach_the_reasoner_alone_and_once(video, tmp_path):
    file = tmp_path / "three.srt"
    file.write_text(
        "1\n00:02:11,000 --> 00:02:13,000\nHere it is\n\n2\n00:10:00,000 --> 00:10:02,000\nLater\n"
    )
    script = [focus(130, 140), focus(130, 135), finish("C")]
    _, model = ask(video, scripted(*script), subtitles=file)
    assert "[subtitle]\n[131.00-133.00] Here it is\n\n" in results(model)[0]
    assert "subtitle" not in results(model)[1]
    assert not any("Here it is" in request.messages[0].text for request in observations(model))
    assert "subtitle" not in results(ask(video, scripted(*script), "subtitles=false", subtitles=file)[1])[0]


def test_subtitles_that_cannot_be_read_are_not_blamed_on_the_reasoner(video, monkeypatch):
    async def unreadable(run):
        raise InputError("The subtitles are broken.")

    monkeypatch.setattr("longlook.run.Run.subtitles", unreadable)
    with pytest.raises(InputError, match="subtitles are broken"):
        ask(video, scripted(focus(130, 140), finish("C")))


def test_each_look_is_announced(video):
    heard = []
    with events.listen(heard.append):
        ask(video, scripted(scan(0, 40, num_slices=2), focus(130, 140), finish("C")))
    assert [(e.data["start"], e.data["end"]) for e in heard if e.kind == "step"] == [(0, 40), (130, 140)]


def test_the_memory_is_replaced_capped_and_kept_on_failure(video):
    crowd = {f"person_{n}": {"description": ["new"]} for n in range(20)}
    updates = iter([{"updated_subject_registry": crowd}, *["unusable"] * 3])
    respond = scripted(focus(130, 132), focus(910, 912), finish("C"))

    def forgetful(request):
        return (
            json.dumps(next(updates)) if "table of subjects" in request.messages[0].text else respond(request)
        )

    assert list(ask(video, forgetful)[0].details["subjects"]) == list(crowd)[:15]
    assert next(updates, None) is None


def test_the_frame_budget_thins_a_look_says_so_and_then_ends_the_search(video):
    answer, model = ask(
        video, scripted(scan(0, 1800, num_slices=60), focus(0, 5), finish("A")), max_frames=20
    )
    assert "20 frames, all that the budget allowed" in results(model)[0]
    assert (answer.status, answer.choice, answer.usage.frames) == ("out_of_budget", "A", 20)


def test_slices_that_the_tokens_do_not_cover_are_named_and_it_still_answers(video):
    answer, model = ask(video, scripted(scan(0, 1800, num_slices=6), finish("A")), max_tokens=16_000)
    assert 0 < results(model)[0].count("Not observed") < 6
    assert (answer.status, answer.choice) == ("out_of_budget", "A")
    assert answer.usage.input_tokens + answer.usage.output_tokens <= 16_000


def test_a_result_that_leaves_no_room_for_the_answer_is_cut(video, caplog):
    respond = scripted(scan(0, 1800, num_slices=10), finish("A"))
    model = FakeModel(
        lambda request: respond(request) if request.tools else "Grey. " * 600, context_tokens=8000
    )
    answer, _ = ask(video, model=model)
    assert answer.choice == "A" and results(model)[0].endswith("[cut to make room]")
    assert "cut short" in caplog.text


def test_a_slice_whose_observer_never_replies_does_not_end_the_run(video, monkeypatch):
    monkeypatch.setattr(gate, "FIRST_PAUSE", 0)
    respond = scripted(scan(120, 160, num_slices=2), finish("C"))

    def flaky(request):
        if "from seconds [140.00" in request.messages[0].text:
            raise PassingError("It is down.")
        return respond(request)

    answer, model = ask(video, flaky)
    assert "[140.00, 160.00]: Not observed" in results(model)[0]
    assert colours_in(answer.evidence[0].image) == ["blue"]


def test_a_span_of_a_folder(video, tmp_path):
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(video, tmp_path / name)
    answer, _ = ask(tmp_path, scripted(scan(0, 3600, num_slices=2), finish("C", 1)), start=1700, end=2000)
    assert [(each.video.name, 130 <= each.time < 142) for each in answer.evidence] == [("b.mp4", True)]
    assert all(1700 <= position <= 2000 for position in answer.coverage.looked_at)


def test_a_small_model_gets_smaller_defaults_and_a_notice(video, caplog):
    def frames(settings):
        model = FakeModel(scripted(scan(0, 1800, num_slices=9), finish("A")), small=True)
        return ask(video, settings=settings, model=model)[0].usage.frames

    assert (frames(""), frames("scan_frames=40")) == (16, 40)
    assert "scan_frames=16" in caplog.text


def test_whatever_a_small_reasoner_picks_from_its_menu_is_a_valid_look(video):
    def first_choice(schema):
        if "properties" in schema:
            return {name: first_choice(schema["properties"][name]) for name in schema["required"]}
        return schema["enum"][0] if "enum" in schema else schema["const"]

    def respond(request):
        if not request.tools:
            return "Grey."
        tool = request.tools[0]
        return Message("assistant", calls=[ToolCall(tool.name, json.dumps(first_choice(tool.parameters)))])

    answer, _ = ask(video, model=FakeModel(respond, small=True))
    assert [look["spans"] for look in answer.details["looks"]] == [[(0, 1800)], [(0, 450)], [(0, 112.5)]]
    assert (answer.status, answer.details["errors"]) == ("answered", [])
