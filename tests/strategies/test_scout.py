import json

import pytest

import longlook
from tests.fakes import FakeModel, colours_in, names_the_colour, squares_video

OPTIONS = ["Blue", "Green", "Red"]


def small_model(wanted="red"):
    def respond(request):
        if "Yes" in request.choices:
            return "Yes" if wanted in colours_in(request.pictures[0].image) else "No"
        return names_the_colour(request)

    return FakeModel(respond, small=True)


def capable_model(*descriptions):
    plan = json.dumps({"scope": "moments" if descriptions else "whole", "descriptions": descriptions})
    return FakeModel(lambda request: plan if request.schema else names_the_colour(request))


@pytest.mark.parametrize("model", [small_model(), capable_model("a square")])
def test_scout_finds_six_seconds_in_ten_minutes(squares, search_model, model):
    answer = longlook.ask(squares, "What colour is the square?", OPTIONS, model=model)
    assert (answer.choice, answer.text, answer.status) == ("C", "Red", "answered")
    assert 403 <= answer.evidence[0].time < 409
    assert colours_in(answer.evidence[0].image) == ["red"]
    assert answer.usage.frames <= 8
    assert answer.coverage.searched == [(0, 600)]


def test_the_check_passes_over_a_match_that_the_model_does_not_confirm(tmp_path, search_model):
    path = squares_video(tmp_path / "two.mp4", 200, [("green", 20, 26), ("blue", 150, 156)])
    answer = longlook.ask(path, "Which comes later, green or blue?", OPTIONS, model=small_model("blue"))
    assert answer.text == "Blue"
    assert all(150 <= item.time < 156 for item in answer.evidence)


def test_when_the_search_misleads_a_capable_model_looks_across_the_rest(tmp_path, search_model, monkeypatch):
    path = squares_video(tmp_path / "late.mp4", 600, [("red", 500, 560)])
    blind_to_it = search_model.embed_pictures
    monkeypatch.setattr(
        search_model,
        "embed_pictures",
        lambda images, **_: blind_to_it([i.convert("L").convert("RGB") for i in images]),
    )
    model = capable_model("a square")
    assert longlook.ask(path, "What colour is the square?", model=model).text == "red"
    assert len(model.requests) == 3


def test_what_is_not_there_is_not_found(tmp_path, search_model):
    path = squares_video(tmp_path / "grey.mp4", 200, [])
    answer = longlook.ask(path, "What colour is the square?", OPTIONS, model=capable_model("a square"))
    assert (answer.status, answer.choice, answer.evidence) == ("not_found", None, [])


@pytest.mark.parametrize(
    ("model", "question", "span"),
    [
        (small_model(), "What colour is the square?", {"start": 390, "end": 420}),
        (small_model(), "Summarise this recording.", {}),
        (small_model(), "What is this video mainly about?", {}),
        (small_model(), "请总结一下", {}),
        (capable_model(), "Is it any good?", {}),
    ],
)
def test_a_short_video_or_a_question_about_the_whole_needs_no_index(
    squares, search_model, model, question, span
):
    coverage = longlook.ask(squares, question, OPTIONS, model=model, **span).coverage
    assert (search_model.embedded, coverage.searched) == (0, [])
    assert coverage.longest_gap[1] - coverage.longest_gap[0] < (coverage.end - coverage.start) / 6


@pytest.mark.parametrize(
    "question", ["What is the man talking about at the gate?", "What happens after the bus?"]
)
def test_a_question_about_one_moment_is_searched_for(squares, search_model, question):
    assert longlook.ask(squares, question, OPTIONS, model=small_model()).coverage.searched


def test_without_the_local_extra_it_says_that_it_cannot_search(squares, monkeypatch, caplog):
    monkeypatch.setattr("longlook.models.embedded.is_installed", lambda: False)
    answer = longlook.ask(squares, "What colour is the square?", model=capable_model("a square"))
    assert (answer.usage.frames, answer.coverage.searched) == (32, [])
    assert "no search" in caplog.text


@pytest.mark.parametrize("model", [small_model(), capable_model("a square")])
@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_tight_frame_budget_goes_to_the_best_match(squares, search_model, model, frames):
    answer = longlook.ask(squares, "What colour is the square?", OPTIONS, model=model, max_frames=frames)
    assert (answer.choice, answer.status) == ("C", "answered")
    assert answer.usage.frames <= frames
