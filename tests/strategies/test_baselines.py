import pytest

import longlook
from longlook import InputError
from tests.fakes import FakeModel, names_the_colour


def test_uniform_shows_the_exact_middles_of_equal_cells_in_one_call(squares):
    model = FakeModel(names_the_colour)
    answer = longlook.ask(
        squares, "Which colour?", None, "uniform", model, start=400, end="7:00", max_frames=5
    )
    assert answer.coverage.looked_at == [402, 406, 410, 414, 418]
    assert (answer.text, answer.choice, answer.usage.model_calls) == ("red", None, 1)
    assert [item.time for item in answer.evidence] == [406]


@pytest.mark.parametrize(
    ("strategy", "limit", "frames"),
    [
        ("uniform", None, 32),
        ("uniform", 40, 40),
        ("uniform:frames=8", None, 8),
        ("uniform:frames=8", 4, 4),
        ("blind", 9, 0),
    ],
)
def test_how_many_frames_the_baselines_show(squares, strategy, limit, frames):
    answer = longlook.ask(squares, "Which?", ["x", "y"], strategy, FakeModel(lambda _: "A"), max_frames=limit)
    assert (answer.usage.frames, answer.status) == (frames, "answered")


def test_frames_are_thinned_to_fit_and_the_user_is_told(squares, caplog):
    answer = longlook.ask(squares, "Which?", ["x", "y"], "uniform", FakeModel(lambda _: "A"), max_tokens=2000)
    assert 8 <= answer.usage.frames < 16
    assert f"Only {answer.usage.frames} of 32 frames fit" in caplog.text


@pytest.mark.parametrize("limit", ["frames", "tokens", "seconds"])
@pytest.mark.parametrize("strategy", ["uniform", "scout"])
def test_with_no_budget_nothing_is_sent_or_guessed(squares, search_model, strategy, limit):
    model = FakeModel(names_the_colour, small=True)
    answer = longlook.ask(squares, "Which?", ["x", "y"], strategy, model, **{f"max_{limit}": 0})
    assert (answer.status, answer.exhausted, answer.choice, model.requests) == (
        "out_of_budget",
        limit,
        None,
        [],
    )


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ("fast", "no strategy 'fast'. Use one of .*scout"),
        ("uniform:n=3", "keys from: frames"),
        ("uniform:frames=0", "frames: "),
    ],
)
def test_a_bad_strategy_lists_the_good_ones(squares, strategy, cause):
    with pytest.raises(InputError, match=cause):
        longlook.ask(squares, "Which?", strategy=strategy)


def test_uniform_can_end_on_the_final_frame(squares):
    answer = longlook.ask(squares, "Which?", None, "uniform:frames=2,last=true", FakeModel(lambda _: "Grey"))
    assert answer.coverage.looked_at == [150, 599.5]
