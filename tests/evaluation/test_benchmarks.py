"""Made-up rows in the shape of each benchmark's own file."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

from longlook import InputError, Video
from longlook.evaluation import evaluate, load_questions
from longlook.evaluation.questions.subtitles import shifted_subtitles
from tests.evaluation.support import lines
from tests.fakes import FakeModel, names_the_colour

ASK, COLOURS = "Which colour?", ["blue", "red", "green", "yellow", "pink"]
MME = {"video_id": "001", "videoID": "v", "question_id": "001-1", "question": ASK, "answer": "B"} | {
    "options": [f"{letter}. {colour}" for letter, colour in zip("ABCDE", COLOURS, strict=True)],
    "duration": "long",
    "domain": "Art",
    "sub_category": "Paint",
    "task_type": "Colour",
}
LVB = {"id": "v_0", "video_id": "other", "video_path": "v.mp4", "subtitle_path": "v_en.json"} | {
    "question": ASK,
    "candidates": COLOURS,
    "correct_choice": 1,
    "duration": 30,
    "duration_group": 60,
    "starting_timestamp_for_subtitles": 100,
}
MLVU = {"video": "v.mp4", "question": ASK, "candidates": COLOURS, "answer": "red", "question_type": "ego"}
MMMU = {"id": "v", "question": ASK, "options": COLOURS, "answer": "B"}
UNDER = "\n".join(f"({letter}) {colour}" for letter, colour in zip("ABCDE", COLOURS, strict=True))
CASES = {
    "video-mme": (MME, None),
    "longvideobench": ([LVB], {"v_0": "B"}),
    "lvbench": (
        {
            "key": "v",
            "qa": [{"uid": 5, "question": f"{ASK}\n{UNDER}", "answer": "B", "question_type": ["a"]}],
        },
        {"5": "B"},
    ),
    "mlvu": ([MLVU], [{"question_id": "rows-1", "question_type": "ego", "option": "B"}]),
    "egoschema": (
        [{"q_uid": "v", "question": ASK} | {f"option {n}": c for n, c in enumerate(COLOURS)}],
        {"v": 1},
    ),
    "mmvu": (
        {"id": "m", "video": "https://example.invalid/videos/Art/v.mp4", "question": ASK, "answer": "B"}
        | {"choices": dict(zip("ABCDE", COLOURS, strict=True)), "metadata": {"subject": "Art"}},
        {"m": "B"},
    ),
    "video-mmmu": ({"Perception": {"0": MMMU}}, {"Perception-v": "B"}),
    "longvideoreason": (
        {"problem_id": 3, "videos": "longvila_videos/v.mp4", "answer": "<answer>B</answer>"}
        | {"problem": f"{ASK}\nB. red  \nA. blue \nC. green\nE. pink\nD. yellow"},
        {"3": "B"},
    ),
}


@pytest.fixture
def folder(tmp_path, clips):
    for name, colour in (("Art/v.MP4", "red"), ("Art/w.mp4", "green"), ("Biology/only.mp4", "blue")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(clips[colour].read_bytes())
    lines(tmp_path / "subset_answers.json", {"v": 1})
    return tmp_path


def run(folder, items, name, *strategies, respond=names_the_colour):
    return evaluate(
        items, folder / "out", strategies or ["uniform:frames=4"], FakeModel(respond), benchmark=name
    )


@pytest.mark.parametrize("name", CASES)
def test_each_loads_scores_and_exports(folder, name):
    rows, submission = CASES[name]
    (item,) = items = load_questions(lines(folder / "rows.json", rows), name)
    assert (item.question, list(item.options), item.answer) == (ASK, COLOURS, "B")
    assert run(folder, items, name)["uniform:frames=4"]["accuracy"] == 1
    written = json.loads((folder / "out/submission-uniform-frames=4.json").read_text())
    if submission:
        assert written == submission
    else:
        assert (written[0]["video_id"], written[0]["duration"]) == ("001", "long")
        assert [(q["options"], q["response"]) for q in written[0]["questions"]] == [(MME["options"], "B")]


def test_parquet_with_padded_options(folder):
    row = {k: v for k, v in LVB.items() if k != "candidates"} | {f"option{n}": "N/A" for n in range(5)}
    rows = [row | {"option0": "x", "option1": "y"}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "rows.parquet")
    assert load_questions(folder / "rows.parquet", "longvideobench")[0].options == ("x", "y")


def test_subtitles_move_to_the_videos_clock_and_frames_keep_within_the_duration(folder):
    cues = [{"timestamp": [start, start + 2], "text": f"at {start}"} for start in (5, 99, 110, 500)]
    lines(folder / "subtitles/v_en.json", cues)
    (item,) = load_questions(lines(folder / "rows.json", [LVB]), "longvideobench")
    shifted = shifted_subtitles(item, Video(item.video)).cues
    assert [(cue.start, cue.end, cue.text) for cue in shifted] == [(0, 1, "at 99"), (10, 12, "at 110")]
    model = FakeModel(names_the_colour)
    evaluate([item], folder / "out", ["uniform"], model)
    assert max(picture.frames[0].time for picture in model.requests[0].pictures) == 29


def test_another_subjects_video_is_never_taken(folder):
    row = CASES["mmvu"][0] | {"video": "videos/Art/only.mp4"}
    assert not Path(load_questions(lines(folder / "rows.json", row), "mmvu")[0].video).exists()


def test_links_that_lead_back_up_are_not_followed(folder):
    for name in "abc":
        (folder / "Art" / name).symlink_to(folder)
    assert load_questions(lines(folder / "rows.json", [MLVU]), "mlvu")[0].video == str(folder / "Art/v.MP4")


@pytest.mark.parametrize(("name", "row"), [("mlvu", MLVU), ("video-mme", MME)])
def test_a_row_with_no_task_still_gets_its_report(folder, name, row):
    row = row | {"question_type": None, "task_type": None}
    items = load_questions(lines(folder / "rows.json", [row]), name)
    assert run(folder, items, name, "blind", respond=lambda _: "B")["blind"]["accuracy"] == 1


def test_mlvu_answers_are_text_and_tasks_weigh_the_same(folder, caplog):
    lines(
        folder / "json/1_a.json",
        [MLVU, MLVU | {"candidates": ["blue", "red", "red"]}, MLVU | {"answer": "no"}],
    )
    lines(
        folder / "json/4_b.json",
        [MLVU | {"candidates": ["2", "0", "1"], "answer": "0", "question_type": "count"}],
    )
    items = load_questions(folder / "json", "mlvu", videos=folder)
    assert [item.answer for item in items] == ["B", "B", "no", "B"]
    assert "1_a-3" in caplog.text
    figures = run(folder, items, "mlvu", "blind", respond=lambda _: "C")["blind"]
    assert (figures["accuracy"], figures["m_avg"]) == (1 / 4, (1 / 3 + 0) / 2)


def test_knowledge_gain_is_over_the_blind_score(folder):
    records = {
        n: MMMU | {"id": id, "answer": answer} for n, (id, answer) in enumerate(["vB", "wA", ("only", "D")])
    }
    items = load_questions(lines(folder / "rows.json", {"Adaptation": records}), "video-mmmu")
    summary = run(
        folder, items, "video-mmmu", "uniform", "blind", respond=lambda r: "B" if r.pictures else "E"
    )
    assert summary["uniform"]["knowledge_gain"] == pytest.approx(1 / 3)
    assert summary["uniform"]["categories"]["discipline"]["Art"]["questions"] == 2


def test_withheld_answers_are_asked_but_not_scored(folder):
    items = load_questions(lines(folder / "rows.json", [LVB | {"correct_choice": None}]), "longvideobench")
    figures = run(folder, items, "longvideobench", "blind", respond=lambda _: "Hmm")["blind"]
    assert (figures["accuracy"], figures["questions"], figures["scored"]) == (None, 1, 0)
    assert json.loads((folder / "out/submission-blind.json").read_text()) == {"v_0": ""}


def test_video_mmlu_is_open(folder):
    lines(folder / "source/video_sources.jsonl", {"video_id": "v", "label": "maths"})
    row = {"video_id": "v", "reasoning_qa": [{"question": ASK, "answer": "Red."}]}
    items = load_questions(lines(folder / "rows.jsonl", row), "video-mmlu")
    assert (
        run(folder, items, "video-mmlu", "uniform")["uniform"]["categories"]["discipline"]["maths"]["correct"]
        == 1
    )


def test_charades_scores_find_and_clamps_spans_to_the_video(folder, search_model):
    (folder / "sta.txt").write_text(
        "v 10 20##a red square\n\nw 10 55.5##a green square\ngone 1 2##a square\n"
    )
    figures = evaluate(load_questions(folder / "sta.txt", "charades-sta"), folder / "out")["find"]
    assert figures["mean_iou"] == pytest.approx((1 + 1 / 3 + 0) / 3, abs=0.03)
    assert (figures["recall_at_0.3"], figures["recall_at_0.7"], figures["failed"]) == (2 / 3, 1 / 3, 1)


def test_the_wrong_benchmark_is_named(folder):
    with pytest.raises(InputError, match=r"rows.json, record 1: there is no 'q_uid'. Check"):
        load_questions(lines(folder / "rows.json", [MLVU]), "egoschema")
