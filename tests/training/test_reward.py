from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.training.learning.groups import Group, sample_groups
from longlook.training.recipe import Reward
from tests.fakes import FakeModel
from tests.strategies.zoomer.players import zoom
from tests.training.support import answer, marked

ZOOM, RIGHT, WRONG = zoom(2, 4, 1.5), answer("B"), answer("C")


@pytest.fixture
def item(items):
    return replace(items[0], answer="B")


@pytest.mark.parametrize(
    ("turns", "reward"),
    [
        ([ZOOM, RIGHT], 1.5),
        ([ZOOM, ZOOM, RIGHT], 1.5),
        ([RIGHT], 1.0),
        ([ZOOM, WRONG], 0.1),
        ([WRONG], 0.1),
        ([ZOOM, answer("\n\\boxed{B}\n")], 1.5),
        ([ZOOM, answer("A or B")], 0.1),
        ([zoom(2, 4, 30), RIGHT], 0.9),  # refused, so neither a zoom nor well-formed
        ([ZOOM.replace("<think>", ""), RIGHT], 1.4),
        ([ZOOM.replace("Closer.", "<answer>B</answer>"), RIGHT], 1.4),
        ([ZOOM, RIGHT + " Done."], 1.4),
        ([ZOOM, "B."], 1.4),
        ([ZOOM, ZOOM, RIGHT + ZOOM], 0),
    ],
)
def test_the_reward(item, turns, reward):
    assert marked(item, *turns).reward(Reward()) == pytest.approx(reward)


def test_the_bonus_can_be_turned_off(item):
    assert marked(item, ZOOM, RIGHT).reward(Reward(zoom=0)) == pytest.approx(1)


def test_an_open_answer_needs_the_very_words_or_a_judge(item):
    item = replace(item, options=(), answer="Red")
    assert marked(item, answer("red.")).right
    assert marked(item, answer("red green blue")).right is False
    for verdict, right in (("Verdict: right", True), ("Verdict: wrong", False), ("Hm.", None)):
        assert marked(item, answer("crimson"), judge=FakeModel(lambda _, said=verdict: said)).right is right


def sampled(rewards, wanted, resamples):
    spare = iter(rewards[wanted:])
    return sample_groups(
        rewards[:wanted],
        lambda drawn: [Group([], [], each) for each in drawn],
        lambda count: [next(spare) for _ in range(count)],
        resamples,
    )


def test_groups_with_equal_rewards_are_replaced():
    kept, played = sampled([[1.5, 1.5], [0.1, 1.5], [0.1, 0.1], [1, 1], [0, 1], [1, 0]], 2, 256)
    assert [group.rewards for group in kept] == [[0.1, 1.5], [0, 1]]
    assert len(played) == 6


@given(st.lists(st.booleans(), min_size=24, max_size=24), st.integers(1, 4), st.integers(0, 5))
def test_a_round_is_always_full_and_wastes_no_group_that_teaches(varied, wanted, resamples):
    kept, played = sampled([[0, float(varies)] for varies in varied], wanted, resamples)
    found = sum(varied[: len(played)])
    assert len(kept) == wanted and sum(group.teaches for group in kept) == min(wanted, found)
    assert len(played) <= wanted * (1 + resamples)
    assert found >= wanted or len(played) >= wanted + resamples
