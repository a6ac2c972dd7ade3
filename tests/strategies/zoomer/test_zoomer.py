"""Whole runs."""

import shutil

import pytest

import longlook
from longlook import events
from longlook.errors import InputError
from longlook.index.subtitles import Cue, Subtitles
from longlook.models import Message, Reply, Spend
from longlook.strategies.zoomer.defaults import carry
from longlook.strategies.zoomer.settings import Settings
from tests.fakes import FakeModel, colours_in, names_the_colour
from tests.models.hosted.server import Server
from tests.strategies.zoomer.players import (
    OPTIONS,
    QUESTION,
    counts_flashes,
    flashes_video,
    looks_in,
    parts_of,
    zoom,
)

TINY = "max_pixels=12544"


def ask(video, respond=None, settings="", options=OPTIONS, model=None, **flags):
    model = model or FakeModel(respond or (lambda request: counts_flashes(parts_of(request))))
    return longlook.ask(video, QUESTION, options, f"zoomer:{TINY},{settings}", model, **flags), model


def saying(*replies):
    script = iter(replies)
    return lambda request: next(script)


@pytest.mark.parametrize("frames", ["fast", "exact"])
def test_it_counts_flashes_that_the_glance_cannot_see(tmp_path, frames):
    video = flashes_video(tmp_path / "two.mp4", [60], [60.25, 61.5])
    answer, model = ask(video, settings=f"frames={frames}")
    glance, clip = looks_in(parts_of(model.requests[-1]))
    assert (len(glance), len(clip)) == (64, 16)
    assert not any("red" in colours for _, colours in glance)
    assert (answer.text, answer.details["pattern"], answer.usage.frames) == ("2", "direct hit", 80)
    assert [evidence.time for evidence in answer.evidence] == [60.25, 61.5]
    assert all("red" in colours_in(evidence.image) for evidence in answer.evidence)
    assert ask(video, settings=f"frames={frames},zooms=0")[0].text == "0"


def test_it_recovers_from_a_wrong_first_zoom(flashes):
    answer, _ = ask(flashes)
    assert (answer.text, answer.status, answer.details["pattern"]) == ("3", "answered", "self-refine")
    assert [zoom["start"] for zoom in answer.details["zooms"]] == [20, 100]
    assert [evidence.time for evidence in answer.evidence] == [100.25, 100.875, 101.625]
    assert answer.evidence[0].note == "It flashes 3 times."


@pytest.mark.parametrize("name", ["any-name", "openai-chat:gpt-6.1-sol", "anthropic:claude-sonnet-5-5"])
def test_over_http_a_model_that_runs_on_past_its_zoom_is_cut_there(flashes, name, monkeypatch):
    monkeypatch.setenv("LONGLOOK_CHECK_SERVER", "false")

    def runs_on(prompt):
        return counts_flashes(prompt.parts).replace("</video_zoom>", "</video_zoom><answer>invented</answer>")

    with Server(runs_on) as server:
        answer, _ = ask(flashes, model=name, base_url=server.url)
    assert (answer.text, len(answer.evidence)) == ("3", 3)
    assert zoom(20, 22, 8, "A card is up.") in server.prompts[-1].parts
    assert not any("stop" in prompt.body for prompt in server.prompts)


def test_a_made_up_time_is_not_evidence(flashes):
    final = "<think>Evidence: 77.7s, 21 frames, <frame1_time20.12s></think><answer>\n\\boxed{B}\n</answer>"
    answer, _ = ask(flashes, saying(zoom(20, 22, 8), final))
    assert (answer.choice, [evidence.time for evidence in answer.evidence]) == ("B", [20.125])


@pytest.mark.parametrize(
    ("second", "evidence", "pattern"),
    [
        (zoom(100, 102, 8), "Evidence: 20.00s, 100.00s", "progressive"),
        (zoom(20.5, 21, 8), "", "progressive"),
        (zoom(100, 102, 8, "Now the other card."), "", "progressive"),
        (zoom(100, 102, 8, "That was the wrong card."), "", "self-refine"),
    ],
)
def test_patterns(flashes, second, evidence, pattern):
    answer, _ = ask(flashes, saying(zoom(20, 22, 8), second, f"<think>{evidence}</think><answer>A.</answer>"))
    assert answer.details["pattern"] == pattern


@pytest.mark.parametrize("forced", ["<answer>three</answer>", "<answer>three", "three"])
def test_a_model_that_never_stops_zooming_is_made_to_answer(flashes, forced):
    answer, model = ask(
        flashes, lambda request: forced if request.prefill else zoom(100, 102, 8), options=None
    )
    assert (answer.text, answer.details["forced"]) == ("three", True)
    assert (answer.usage.model_calls, answer.usage.frames) == (6, 128)
    assert model.requests[-1].prefill == "<answer>"
    assert all(100 <= evidence.time < 102 for evidence in answer.evidence)


def test_a_forced_answer_that_is_cut_off_is_not_taken(flashes):
    cut = Reply(Message("assistant", ["<answer>Well, it"]), Spend(), "cut_off")
    assert ask(flashes, saying("Hm.", cut, "Answer: three"), options=None)[0].text == "three"


@pytest.mark.parametrize("ending", ["refused", "cut_off"])
def test_a_spoiled_reply_is_asked_for_again_and_costs_no_zoom(flashes, ending):
    spoiled = Reply(Message("assistant", ["Well, I"]), Spend(), ending)
    replies = saying(spoiled, zoom(20, 22, 8), spoiled, zoom(100, 102, 8), "<answer>D</answer>")
    heard = []
    with events.listen(heard.append):
        answer, model = ask(flashes, replies, "zooms=2")
    assert (answer.text, answer.details["forced"], len(answer.details["zooms"])) == ("3", False, 2)
    assert not any("Well, I" in message.text for message in model.requests[-1].messages)
    assert [(e.data["start"], e.data["end"]) for e in heard if e.kind == "step"] == [(20, 22), (100, 102)]


def test_a_model_that_goes_on_refusing_is_asked_for_an_answer_from_what_it_saw(flashes):
    refusal = Reply(Message("assistant", ["No."]), Spend(), "refused")
    answer, _ = ask(flashes, saying(zoom(100, 102, 8), *[refusal] * 3, "<answer>D"))
    assert (answer.text, answer.details["forced"]) == ("3", True)


def test_no_option_is_guessed(flashes):
    answer, _ = ask(flashes, lambda request: "<think>Hm.</think><answer>A or B</answer>")
    assert (answer.status, answer.choice) == ("invalid_reply", None)


def test_a_small_frame_budget_leaves_room_to_zoom(flashes, caplog):
    answer, model = ask(
        flashes, saying(*[zoom(20, 22, 8), zoom(20, 22, 4), "<answer>A</answer>"]), max_frames=16
    )
    assert [len(look) for look in looks_in(parts_of(model.requests[-1]))] == [8, 8]
    assert "must give 1 to 8" in answer.details["errors"][0]
    assert "no zooms left" in model.requests[-1].messages[-1].text
    assert "at most 8 frames" in caplog.text


@pytest.mark.parametrize("tokens", [3000, 9000, 22_000])
def test_it_answers_when_tokens_run_out(flashes, tokens):
    def respond(request):
        return zoom(20, 22, 8) if request.stop == ["</video_zoom>"] else "A"

    answer, _ = ask(flashes, respond, max_tokens=tokens)
    assert (answer.status, answer.choice) == ("out_of_budget", "A")
    assert answer.evidence and answer.usage.input_tokens + answer.usage.output_tokens <= tokens


def test_a_span_of_a_folder(flashes, tmp_path):
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(flashes, tmp_path / name)
    answer, _ = ask(tmp_path, start=240, end=280, settings="glance=16")
    assert answer.text == "3"
    assert (answer.evidence[0].video.name, answer.evidence[0].time) == ("b.mp4", 100.25)
    assert all(240 <= position <= 280 for position in answer.coverage.looked_at)


def test_the_index_finds_what_even_spacing_misses(squares, search_model):
    def seen(settings):
        _, model = ask(squares, lambda request: "<answer>A</answer>", f"glance=8,{settings}")
        (glance,) = looks_in(parts_of(model.requests[0]))
        assert len(glance) == 8 and glance == sorted(glance)
        return any("red" in colours for _, colours in glance)

    assert seen("index=true") and not seen("index=false")


def test_a_small_model_gets_smaller_defaults_and_a_notice(flashes, caplog):
    def respond(request):
        return names_the_colour(request) if request.choices else "A grey picture."

    answer, _ = ask(flashes, model=FakeModel(respond, small=True))
    assert (answer.usage.frames, answer.status) == (16, "answered")
    assert "zoomer:glance=16" in caplog.text
    assert ask(flashes, settings="glance=20", model=FakeModel(respond, small=True))[0].usage.frames == 20


def test_a_trained_folder_brings_its_own_defaults(flashes, tmp_path):
    (prompts := tmp_path / "mine.jinja").write_text("{% block system %}Mine.{% endblock %}")
    carry(Settings(glance=20, zooms=1, prompts=prompts), tmp_path)
    prompts.unlink()
    model = FakeModel(lambda request: "<answer>A</answer>", small=True)
    model.name = f"local:{tmp_path}"
    assert ask(flashes, model=model)[0].usage.frames == 20
    assert model.requests[0].messages[0].text == "Mine."
    assert ask(flashes, settings="glance=3", model=model)[0].usage.frames == 3
    (tmp_path / "zoomer.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="its format is 2"):
        ask(flashes, model=model)


@pytest.mark.parametrize("wanted", [True, False])
def test_a_clip_can_come_with_what_is_said_in_it(flashes, wanted):
    said = Subtitles([Cue(20.5, 21, "Watch the lamp."), Cue(50, 51, "Elsewhere.")])
    _, model = ask(flashes, settings=f"subtitles={wanted}", subtitles=said)
    told = "".join(message.text for message in model.requests[-1].messages)
    assert ("20.50s: Watch the lamp." in told) == wanted and "Elsewhere" not in told


def test_prompts_from_a_file(flashes, tmp_path):
    file = tmp_path / "mine.jinja"
    file.write_text(
        "{% block system %}\r\nRéponds dans \\boxed{}, {{ zoom_frames }}.\r\n{% endblock %}", "utf-16"
    )
    answer, model = ask(flashes, settings=f"prompts={file}")
    assert (answer.text, model.requests[0].messages[0].text) == ("3", "Réponds dans \\boxed{}, 16.")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (None, "Cannot open"),
        ("Be brief.", "these blocks: none"),
        ("{% block sytem %}x{% endblock %}", "these blocks: sytem"),
        ("{% block clip %}No frames.{% endblock %}", "frames }} 0 times"),
        ("{% block system %}\n\\boxed{{}}{% endblock %}", "at line 2"),
        ("{% block last %}{{ turns }}{% endblock %}", "'turns' is undefined"),
    ],
)
def test_a_bad_prompts_file_is_one_line(flashes, tmp_path, text, problem):
    if text:
        (tmp_path / "mine.jinja").write_text(text)
    with pytest.raises(InputError, match=problem) as raised:
        ask(flashes, settings=f"prompts={tmp_path / 'mine.jinja'}")
    assert "\n" not in str(raised.value)
