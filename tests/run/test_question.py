import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook import InputError
from longlook.run import Question
from longlook.run.question import without_spending_limit

QUESTION = Question("Who?", ["A man", "Blue", "Dark blue", "3"])


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("B", "B"),
        ("b", "B"),
        ("(C) Dark blue", "C"),
        ("C Dark blue", "C"),
        ("**Answer:** D.", "D"),
        ("A is tempting, but the answer is C.", "C"),
        ("<think>A?</think><answer>\nB\n</answer>", "B"),
        ("so \\boxed{D}", "D"),
        ("Option B", "B"),
        ("dark blue.", "C"),
        ("A man", "A"),
        ("3", "D"),
        ("A woman walks by", None),
        ("Based on the frames I cannot tell", None),
        ("Answer: A, B", None),
        ("Answer: A or B", None),
        ("E", None),
        ("", None),
    ],
)
def test_a_choice_is_read_and_never_guessed(reply, choice):
    assert QUESTION.read_choice(reply) == choice


@given(st.text())
def test_any_reply_gives_an_option_or_none(reply):
    assert QUESTION.read_choice(reply) in (None, *QUESTION.options)


def test_options_lose_their_own_letters_only_if_all_have_them():
    assert Question("?", ["A. Red", "(B) Blue"]).options == {"A": "Red", "B": "Blue"}
    assert Question("?", ["A. Lincoln", "G. Washington"]).options == {"A": "A. Lincoln", "B": "G. Washington"}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" ", None, "question is empty"),
        ("?", ["Red", ""], "option is empty"),
        ("?", ["Red"], "1 option"),
        ("?", ["x"] * 27, "27 option"),
        ("?", "Red", "one string"),
        ("?" * 20_001, None, "longer than"),
    ],
)
def test_a_bad_question_names_the_cause(text, options, cause):
    with pytest.raises(InputError, match=cause):
        Question(text, options)


@pytest.mark.parametrize(
    ("typed", "dollars"),
    [
        ("Did she? Spend at most $0.50.", 0.5),
        ("Did she? please don't spend more than $2", 2),
        ("Did she say to spend at most $5?", None),
        ("She left. Spend at most $5, he said. Who?", None),
    ],
)
def test_only_a_last_sentence_sets_a_spending_limit(typed, dollars):
    assert without_spending_limit(typed) == ("Did she?" if dollars else typed, dollars)
