import asyncio
import json
import re
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

import longlook
from longlook import events
from longlook.drawing import write_video
from longlook.index import Index
from longlook.index.subtitles import Cue, Subtitles
from longlook.models import Message, ToolCall
from tests.fakes import COLOURS, FakeModel, colours_in, names_the_colour, squares_video


def call(name, **arguments):
    return ToolCall(name, json.dumps(arguments), "id")


def planner(*turns, **limits):
    """Each turn is a call, a list of them, or a function of the request that gives one."""

    def respond(request):
        turn = turns[min(len(model.requests), len(turns)) - 1]
        turn = turn(request) if callable(turn) else turn
        return Message("assistant", calls=turn if isinstance(turn, list) else [turn])

    model = FakeModel(respond, **limits)
    return model


def shown(request):
    """Each frame that the request still holds, by its id."""
    frames = {}
    for message in request.messages:
        for label, part in zip(message.parts, message.parts[1:], strict=False):
            if not isinstance(part, str):
                frames |= zip(re.findall(r"F\d+", label), part.frames, strict=True)
    return frames


def says_the_colour(request, **more):
    for id, frame in shown(request).items():
        for colour in colours_in(frame.image):
            return call("answer", answer=colour, evidence=[{"id": id, "shows": "a square"}], **more)
    return call("not_found", reason="Only grey.")


def last_result(model, turn=-1):
    return model.requests[turn].messages[-1].text


def test_it_searches_and_cites_the_frame_that_it_saw(squares, search_model):
    model = planner(call("search", query="a square", top=2), says_the_colour)
    answer = longlook.ask(squares, "What colour is the square?", model=model)
    (evidence,) = answer.evidence
    assert (answer.text, answer.usage.model_calls, evidence.note) == ("red", 2, "a square")
    assert 403 <= evidence.time < 409
    assert answer.coverage.searched == [(0, 600)]


def test_an_easy_question_takes_one_call_and_no_index(tmp_path, search_model):
    path = squares_video(tmp_path / "blue.mp4", 600, [("blue", 0, 600)])
    answer = longlook.ask(path, "Which colour?", model=planner(says_the_colour))
    assert (answer.text, answer.usage.model_calls, answer.usage.frames, search_model.embedded) == (
        "blue",
        1,
        16,
        0,
    )


@pytest.mark.parametrize(
    "look",
    [
        call("sheet", start="6:00", end="7:00", count=20),
        call("frames", start="6:44", end="6:44"),
        call("frames", start=400, end="6m50s", count=3),
        call("crop", time="405", box=[0.4, 0.3, 0.6, 0.7]),
        call("compare", times=["1:00", "6:45"]),
    ],
)
def test_it_can_look_anywhere_without_the_index(squares, look):
    answer = longlook.ask(squares, "Which colour?", model=planner(look, says_the_colour))
    assert (answer.text, answer.coverage.searched) == ("red", [])
    assert 403 <= answer.evidence[0].time < 409


def test_a_crop_shows_what_a_whole_frame_is_too_coarse_for(tmp_path):
    image = Image.new("RGB", (1920, 1080), "grey")
    ImageDraw.Draw(image).rectangle((1800, 1000, 1815, 1015), COLOURS["green"])
    path = write_video(tmp_path / "speck.mp4", lambda _: image, 3)
    assert longlook.ask(path, "Which?", model=planner(says_the_colour)).status == "not_found"
    model = planner(call("crop", time=1, box=[0.9, 0.9, 1, 1]), says_the_colour)
    assert longlook.ask(path, "Which?", model=model).text == "green"


def test_a_line_of_the_transcript_is_evidence_with_its_own_time(squares, search_model, keywords_only):
    subtitles = Subtitles(
        [Cue(70.25, 73, "The price stays at forty."), Cue(500, 503, "Lunch is at one. " * 200)]
    )

    def cites(request):
        return call("answer", answer="40", evidence=[{"id": re.search(r"L\d+", last_result(model))[0]}])

    for look in (call("search", query="price", source="speech"), call("transcript", start=60, end=90)):
        model = planner(look, cites)
        answer = longlook.ask(squares, "The price?", model=model, subtitles=subtitles)
        (evidence,) = answer.evidence
        assert (evidence.source, evidence.time, evidence.quote) == (
            "speech",
            70.25,
            "The price stays at forty.",
        )
        assert "Lunch" not in last_result(model)
    assert answer.coverage.heard == [(60, 90)]


def test_it_hears_of_subtitles_and_a_match_comes_with_what_is_said_next(squares, search_model, keywords_only):
    subtitles = Subtitles(
        [Cue(70, 73, "Now to the price."), Cue(77, 79, "Forty."), Cue(300, 303, "Lunch. " * 500)]
    )
    model = planner(call("search", query="price", source="speech"), says_the_colour)
    longlook.ask(squares, "The price?", model=model, subtitles=subtitles)
    assert "already in text, 3 lines" in last_result(model, 0)
    assert "Forty." in last_result(model) and "Lunch" not in last_result(model)


def test_brief_subtitles_come_with_the_overview(squares):
    model = planner(call("answer", answer="40", evidence=[{"id": "L1"}]))
    answer = longlook.ask(squares, "The price?", model=model, subtitles=Subtitles([Cue(70, 73, "Forty.")]))
    assert (answer.evidence[0].quote, answer.usage.model_calls) == ("Forty.", 1)


def test_a_follow_up_is_shown_the_last_evidence(squares):
    first = longlook.ask(squares, "Which?", model=planner(call("crop", time=405), says_the_colour))
    second = longlook.ask(squares, "And its colour?", model=planner(says_the_colour), earlier=[first])
    assert (second.text, second.usage.model_calls, second.usage.frames) == ("red", 1, 1)


def test_money_for_one_call_buys_a_search_and_an_answer(squares, search_model, caplog):
    model = FakeModel(names_the_colour, price=1e-4)
    answer = longlook.ask(squares, "What colour is the square? Spend at most $0.30.", model=model)
    assert (answer.text, answer.question) == ("red", "What colour is the square?")
    assert 0 < answer.usage.cost_usd <= 0.3 and "too small for this model to plan" in caplog.text


def test_a_context_that_proves_short_gets_the_routine(squares, search_model, caplog):
    def respond(request):
        model.limits = replace(model.limits, context_tokens=2100)  # as Ollama tells after the first call
        look = Message("assistant", calls=[call("sheet", start=0, end=60)])
        return look if request.tools else names_the_colour(request)

    model = FakeModel(respond)
    assert longlook.ask(squares, "What colour is the square?", model=model).text == "red"
    assert "2,100 tokens is too short" in caplog.text


def test_chapters_get_their_times_from_code(squares):
    chapters = [{"id": "F9", "shows": "Later"}, {"id": "F1", "shows": "Opening"}]
    model = planner(call("answer", answer="Grey.", evidence=[], chapters=chapters))
    answer = longlook.ask(squares, "Summarise.", model=model)
    frames = shown(model.requests[0])
    assert [c["position"] for c in answer.details["chapters"]] == [frames["F1"].time, frames["F9"].time]
    assert re.fullmatch(r"Grey.\n\n0:\d\d Opening\n5:\d\d Later", answer.text)


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (call("answer", answer="red", evidence=[{"id": "F99"}]), "not shown 'F99'"),
        (call("answer", answer="red", evidence=[]), "Cite at least one"),
        (call("frames", start="soon", end="1:00"), "not a time"),
        (call("frames", start="20:00", end="21:00"), "Keep from 0:00.0 to 10:00.0"),
        (call("crop", time=5, box=[10, 10, 200, 200]), "is no box"),
        ([call("sheet", start=0, end=9), call("not_found", reason="")], "Either look or end"),
        (call("teleport"), "not on offer"),
    ],
)
def test_a_mistake_is_explained_and_the_run_goes_on(squares, bad, told):
    model = planner(bad, call("frames", start=405, end=405), says_the_colour)
    assert longlook.ask(squares, "Which colour?", model=model).text == "red"
    assert told in last_result(model, 1)


def test_not_found_says_what_was_searched(tmp_path, search_model):
    path = squares_video(tmp_path / "grey.mp4", 200, [])
    answer = longlook.ask(
        path, "Which?", ["Red", "Blue"], model=planner(call("search", query="a square"), says_the_colour)
    )
    assert (answer.status, answer.choice, answer.evidence, answer.coverage.searched) == (
        "not_found",
        None,
        [],
        [(0, 200)],
    )


@pytest.mark.parametrize("limit", [{"max_frames": 30}, {"max_tokens": 9000}, {"strategy": "scout:turns=4"}])
def test_a_planner_that_never_stops_is_made_to_answer_within_its_limits(squares, limit):
    def looks_on(request):
        return (
            call("frames", start=403, end=409, count=6)
            if len(request.tools) > 2
            else says_the_colour(request)
        )

    answer = longlook.ask(squares, "Which colour?", model=planner(looks_on), **limit)
    usage = answer.usage
    assert (answer.text, answer.status) == ("red", "answered" if "strategy" in limit else "out_of_budget")
    assert usage.frames <= limit.get("max_frames", 160) and usage.model_calls <= 6
    assert usage.input_tokens + usage.output_tokens <= limit.get("max_tokens", 400_000)


def test_old_pictures_make_way_in_a_small_context(squares):
    grey = call("frames", start=0, end=100, count=8)
    model = planner(
        grey, grey, grey, call("frames", start=405, end=405), says_the_colour, context_tokens=4000
    )
    assert longlook.ask(squares, "Which colour?", model=model).text == "red"
    assert max(model.worst_case(request).tokens for request in model.requests) <= 4000


def test_an_unsure_answer_is_provisional_until_the_index_is_done(squares, search_model, monkeypatch):
    build, heard = Index.build, []

    async def slow_at_first(index, *, seconds, **options):
        await asyncio.sleep(0)
        return await build(index, seconds=seconds, **options) if heard else False

    monkeypatch.setattr(Index, "build", slow_at_first)
    search = call("search", query="a square", source="picture")
    model = planner(search, says_the_colour, search, says_the_colour)
    with events.listen(
        lambda event: heard.append(event.data["text"]) if event.kind == "provisional" else None
    ):
        answer = longlook.ask(squares, "Which colour?", model=model)
    assert (heard, answer.text, answer.status) == (["Not found. Only grey."], "red", "answered")
    assert "10:00 of the pictures is not fully indexed" in last_result(model, 1)


def test_a_model_that_calls_no_tool_gets_the_routine(squares, search_model, caplog):
    answer = longlook.ask(squares, "What colour is the square?", model=FakeModel(names_the_colour))
    assert (answer.text, answer.status) == ("red", "answered")
    assert "fixed routine" in caplog.text


def test_a_follow_up_knows_the_earlier_answer_and_where_it_was(squares, search_model):
    def looks_where_it_was(request):
        time = re.search(r"A: red \(evidence at ([\d:.]+)\)", request.messages[1].text)[1]
        return call("frames", start=time, end=time)

    model = planner(call("search", query="a square"), says_the_colour, looks_where_it_was, says_the_colour)
    chat = longlook.Chat(squares, model=model)
    chat.ask("What colour is the square?")
    embedded = search_model.embedded
    assert (chat.ask("Are you sure?").text, search_model.embedded, len(chat.answers)) == ("red", embedded, 2)


def test_it_finds_a_lasting_change_and_pins_it_down(parcel_taken):
    def pinpoints(request):
        start, end, box = re.search(
            r"vanished between (\S+) and (\S+), box (\[.*?\])", last_result(model)
        ).groups()
        return call("pinpoint", start=start, end=end, box=json.loads(box))

    def cites(request):
        return call("answer", answer="Gone", evidence=[{"id": id} for id in list(shown(request))[-2:]])

    model = planner(call("changes"), pinpoints, cites)
    assert [item.time for item in longlook.ask(parcel_taken, "When?", model=model).evidence] == [186, 187]
