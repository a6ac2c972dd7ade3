import csv
import json

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook import InputError
from longlook.evaluation import Item, load_questions, write_questions
from longlook.evaluation.questions.options import split_options
from tests.evaluation.support import lines

ROW = {"id": "q", "video": "a.mp4", "question": "Which?", "options": ["Rød", "Blue"], "answer": "B"}
WORDS = st.text("abc ,;|\"'\né中", max_size=12).map(lambda text: f"w{text}w")


@given(WORDS, st.lists(WORDS, min_size=2, max_size=5), st.sampled_from(",;\t"), st.integers(0, 9999))
def test_both_formats_give_back_what_was_written(tmp_path_factory, question, options, delimiter, start):
    folder = tmp_path_factory.mktemp("set")
    item = Item("1", str(folder / "a.mp4"), question, options, "B", [(start, start + 2.5)])
    assert load_questions(write_questions([item], folder / "q.jsonl")) == [item]
    with (folder / "q.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [
                ["Video", "Question", *"ABCDE"[: len(options)], "Answer", "Start", "End"],
                ["a.mp4", question, *options, "b", start, start + 2.5],
            ]
        )
    assert load_questions(folder / "q.csv") == [item]


def test_a_sheet_as_people_keep_it(tmp_path):
    text = (
        "My questions;;;\r\n\r\nID; Video ;Question;Option 1;Option 2;Option 3;Answer;Span;Category\r\n"
        "7;cam\\a.mp4;How many?;3;1;;1;1:15-1:20,5;count\r\n;;;;\r\n8;b.mp4;Who?;;;;Zoë;;\r\n"
    )
    (tmp_path / "q.csv").write_bytes(text.encode("utf-16"))
    assert load_questions(tmp_path / "q.csv") == [
        Item(
            "7",
            str(tmp_path / "cam/a.mp4"),
            "How many?",
            ["3", "1"],
            "B",
            [(75, 80.5)],
            {"category": ["count"]},
        ),
        Item("8", str(tmp_path / "b.mp4"), "Who?", answer="Zoë"),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer": "C"}, "none of the options"),
        ({"answer": 1}, "none of the options"),
        ({"answer": None}, "there is no 'answer'"),
        ({"video": ["a"]}, "stands where text should"),
        ({"options": ["one"]}, "cannot have 1 option"),
        ({"options": "['a' 'b' 'c', 'd']"}, "is not a list"),
        ({"span": [9, 3]}, "ends before it starts"),
        ({"end": 4}, "Give both"),
        ({"span": 4}, "not a start and an end"),
        ({"span": [1, "soon"]}, "not a time"),
        ({"span": [1, "1,200"]}, "not a time"),
        ({"id": "first"}, "used twice"),
    ],
)
def test_a_bad_question_is_named_by_its_line(tmp_path, change, cause):
    with pytest.raises(InputError, match=rf"q.jsonl, line 2: .*{cause}"):
        load_questions(lines(tmp_path / "q.jsonl", ROW | {"id": "first"}, ROW | change))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.jsonl", f"{json.dumps(ROW)}\n\n{{oops", "line 3: this is not JSON"),
        ("q.jsonl", "", "holds no questions"),
        ("q.csv", "a,b\n1,2", "no header row"),
        ("q.csv", "video,question,answer\na.mp4,Who, then?,Bo", "line 2: there are more cells"),
        ("q.csv", "video,question,answer,A,B,C\na.mp4,Who?,C,x,,z", "line 2: An option is empty"),
        ("q.csv", 'video,question,answer\na.mp4,Who?,"Bo\nb.mp4,Why?,So\n', "line 3: unexpected end"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        load_questions(tmp_path / name)


def test_a_table_as_pandas_saves_it(tmp_path):
    row = ROW | {"options": ["It's red", "Blue"], "span": [[1, 2], [5, 6.5]], "category": ["x", "y"]}
    rows = [row, {"id": "open", "video": "a.mp4", "question": "Who?", "options": [], "answer": "Bo"}]
    expected = load_questions(lines(tmp_path / "q.jsonl", *rows))
    with (tmp_path / "q.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, ["", *row])
        table.writeheader()
        table.writerows(rows)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "q.parquet")
    assert load_questions(tmp_path / "q.csv") == load_questions(tmp_path / "q.parquet") == expected


@given(
    st.lists(st.from_regex(r"[a-z]{1,5}( [A-Z][a-z]{1,4})?", fullmatch=True), min_size=3, max_size=7),
    st.sampled_from(["\n{}. ", " {}. ", "\n({}) ", "\n\n{}: "]),
)
def test_options_are_split_however_they_are_laid_out(pieces, mark):
    options = (mark.format(letter) + option for letter, option in zip("ABCDEF", pieces[1:], strict=False))
    assert split_options(pieces[0] + "".join(options)) == (pieces[0], pieces[1:])


def test_options_with_a_letter_left_out_are_refused():
    with pytest.raises(ValueError, match="lettered A, B, D"):
        split_options("Who?\nA. Al\nB. Bo\nD. Di")


def test_a_sample_is_seeded_and_grows_with_its_limit(tmp_path):
    path = lines(tmp_path / "q.jsonl", *(ROW | {"id": n, "category": "xy"[n % 2]} for n in range(40)))

    def ids(**choice):
        return {int(item.id) for item in load_questions(path, **choice)}

    assert ids(limit=5) < ids(limit=9) != ids(limit=9, seed=1)
    assert ids(only=["y"]) == ids(only=["category=y"]) == set(range(1, 40, 2))
    with pytest.raises(InputError, match="one of: category=x, category=y"):
        ids(only=["z"])
