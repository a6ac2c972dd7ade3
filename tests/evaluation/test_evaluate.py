import asyncio
import csv
import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook import InputError
from longlook.evaluation import Item, evaluate
from longlook.evaluation.running.store import open_store
from longlook.evaluation.scoring.grading import overlap
from longlook.evaluation.scoring.intervals import mcnemar, paired_interval, wilson
from longlook.models import ModelError
from tests.evaluation.support import about, stored
from tests.fakes import FakeModel, names_the_colour

FOUR = "uniform:frames=4"


def sees_or_says_a(request):
    return names_the_colour(request) if request.pictures else "A"


@pytest.fixture
def items(clips):
    return [about(path, colour, colour, spans=[(10, 20)]) for colour, path in clips.items()]


def test_strategies_are_compared_on_the_same_questions(items, tmp_path):
    items[0] = replace(items[0], spans=[(30, 35)], groups={"category": ["a|b", "c"]})
    model = FakeModel(sees_or_says_a, price=0.001)
    summary = evaluate(items, tmp_path, [FOUR, "blind"], model)
    seen, blind = summary.values()
    assert (seen["accuracy"], seen["frames"], seen["evidence_in_span"]) == (1, 4, 2 / 3)
    assert (blind["accuracy"], blind["frames"], blind["evidence_in_span"]) == (1 / 3, 0, 0)
    assert (blind["against"][FOUR]["difference"], blind["against"][FOUR]["losses"]) == (-2 / 3, 2)
    assert seen["cost_usd"] == pytest.approx(seen["tokens"] / 1000) and seen["tokens"] > blind["tokens"] + 400
    assert json.loads((tmp_path / "summary.json").read_text())["blind"]["questions"] == 3
    assert r"| a\|b " in (tmp_path / "summary.md").read_text()
    assert (tmp_path / "summary.png").read_bytes().startswith(b"\x89PNG")


def test_questions_run_side_by_side_and_video_by_video(clips, tmp_path):
    items = [about(clips[colour], f"{colour}{n}", colour) for n in range(3) for colour in ("red", "blue")]
    evaluate(items, tmp_path / "one", ["blind"], FakeModel(lambda _: "A"), concurrency=1)
    assert [row["id"][0] for row in stored(tmp_path / "one")] == list("bbbrrr")
    everyone = asyncio.Barrier(len(items))

    class Waiting(FakeModel):
        async def reply(self, request):
            await asyncio.wait_for(everyone.wait(), 60)
            return await super().reply(request)

    assert evaluate(items, tmp_path / "all", ["blind"], Waiting(lambda _: "A"))["blind"]["correct"] == 3


def test_an_invalid_reply_is_wrong_and_stays_text(items, tmp_path):
    asked = [replace(items[0], question="=1+1")]
    figures = evaluate(asked, tmp_path, ["blind"], FakeModel(lambda _: "Based on A, or B"))["blind"]
    assert (figures["accuracy"], figures["statuses"]) == (0, {"invalid_reply": 1})
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        assert [(row["id"], row["question"]) for row in csv.DictReader(file)] == [("red", "'=1+1")]


def test_bad_videos_stop_nothing_and_are_tried_again(items, clips, tmp_path, caplog):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    items += [about(tmp_path / f"{name}.mp4", name) for name in ("broken", "missing")]
    figures = evaluate(items, tmp_path / "out", [FOUR], FakeModel(names_the_colour))[FOUR]
    assert (figures["accuracy"], figures["failed"], figures["accuracy_without_failed"]) == (3 / 5, 2, 1)
    assert "broken.mp4" in caplog.text and "missing.mp4" in caplog.text
    for name in ("broken", "missing"):
        shutil.copy(clips["red"], tmp_path / f"{name}.mp4")
    model = FakeModel(names_the_colour)
    assert evaluate(items, tmp_path / "out", [FOUR], model)[FOUR]["accuracy"] == 1
    assert len(model.requests) == 2


def test_a_dead_model_stops_the_run(clips, tmp_path):
    def refuse(_):
        raise ModelError("The key is wrong.")

    model = FakeModel(refuse)
    with pytest.raises(ModelError, match="The key is wrong"):
        evaluate([about(clips["red"], str(n)) for n in range(50)], tmp_path, ["blind"], model, concurrency=1)
    assert len(model.requests) == 10


def test_questions_that_are_always_refused_hold_up_neither_the_others_nor_the_report(clips, tmp_path):
    items = [about(clips["red"], f"bad{n}") for n in range(14)] + [about(clips["red"], "good")]
    refused = [f"bad{n}?" for n in range(14)]

    def refuses_some(request):
        if any(name in request.messages[0].text for name in refused):
            raise ModelError("Filtered.")
        return "A"

    def run():
        return evaluate(items, tmp_path, ["blind"], FakeModel(refuses_some), concurrency=1)["blind"]

    with pytest.raises(ModelError, match="10 questions failed"):
        run()
    figures = run()
    assert (figures["correct"], figures["failures"]) == (1, {"Filtered.": 14})
    refused.pop()
    assert run()["correct"] == 2  # each retry starts with those that have waited longest


def test_missing_videos_are_named_before_anything_is_asked(items, tmp_path, caplog):
    gone = about(tmp_path / "gone.mp4", "gone")
    with pytest.raises(InputError, match=r"gone\.mp4\. Give their folder as --videos"):
        evaluate([gone], tmp_path / "out", ["blind"], "local:never-opened")
    evaluate([*items, gone], tmp_path / "out", "blind", FakeModel(lambda _: "A"))
    assert caplog.messages[0].startswith("The video is missing for 1 of 4 questions")


def test_a_query_is_scored_for_find_alone(items, tmp_path):
    query = Item("query", str(tmp_path / "gone.mp4"), "a square", spans=[(1, 2)])
    figures = evaluate([items[0], query], tmp_path, ["blind"], FakeModel(lambda _: "A"))["blind"]
    assert (figures["scored"], figures["accuracy"]) == (1, 1)


def test_a_changed_file_in_a_folder_of_videos_is_noticed(clips, tmp_path):
    (folder := tmp_path / "cctv").mkdir()
    shutil.copy(clips["red"], folder / "1.mp4")
    evaluate([about(folder, 7)], tmp_path / "out", ["blind"], FakeModel(lambda _: "A"))
    shutil.copy(clips["blue"], folder / "1.mp4")
    with pytest.raises(InputError, match="other videos: '7'"):
        evaluate([about(folder, 7)], tmp_path / "out", ["blind"], FakeModel(lambda _: "A"))


def test_replies_to_an_unfinished_question_are_not_paid_for_again(items, tmp_path):
    def dies_at_the_repair(request):
        if len(request.messages) > 1:
            raise ModelError("Gone.")
        return "Hmm"

    with pytest.raises(Exception, match="No question could be asked"):
        evaluate(items[:1], tmp_path, ["blind"], FakeModel(dies_at_the_repair))
    model = FakeModel(lambda _: "A")
    assert evaluate(items[:1], tmp_path, ["blind"], model)["blind"]["model_calls"] == 2
    assert [len(request.messages) for request in model.requests] == [3]


def test_a_run_can_grow_and_survives_a_torn_line(items, tmp_path):
    evaluate(items[:2], tmp_path, ["blind"], FakeModel(sees_or_says_a))
    path = tmp_path / "results.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    model = FakeModel(sees_or_says_a)
    evaluate(items, tmp_path, ["blind", FOUR], model)
    assert (len(model.requests), len(stored(tmp_path))) == (5, 6)


def test_a_folder_from_an_earlier_release_goes_on_and_says_so(items, tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as earlier:
        earlier.setattr("longlook.evaluation.running.store.__version__", "0.1.0")
        evaluate(items[:2], tmp_path, ["blind"], FakeModel(lambda _: "A"))
    header = json.loads((tmp_path / "run.json").read_text())
    header["facts"]["strategies"]["blind"] = {"since_removed": True}
    (tmp_path / "run.json").write_text(json.dumps(header))
    model = FakeModel(lambda _: "A")
    assert (evaluate(items, tmp_path, ["blind"], model)["blind"]["questions"], len(model.requests)) == (3, 1)
    assert "begun by longlook 0.1.0" in caplog.text


def test_results_from_other_settings_are_never_mixed(items, clips, tmp_path):
    video, out = shutil.copy(clips["red"], tmp_path), tmp_path / "out"
    item, model, other = about(video, "q"), FakeModel(lambda _: "A"), FakeModel(lambda _: "A")
    other.name = "other"
    evaluate([item], out, ["blind"], model)
    for cause, asked, change in [
        ("'model' differs", item, {"model": other}),
        ("'max_frames' differs", item, {"max_frames": 3}),
        ("'subtitles' differs", item, {"subtitles": False}),
        ("other questions: 'q'", replace(item, answer="B"), {}),
    ]:
        with pytest.raises(InputError, match=cause):
            evaluate([asked], out, ["blind"], **{"model": model} | change)
    shutil.copy(clips["blue"], video)
    with pytest.raises(InputError, match="other videos"):
        evaluate([item], out, ["blind"], model)
    with open_store(out), pytest.raises(InputError, match="Another run"):
        evaluate([item], out, ["blind"], model)
    assert len(stored(out)) == 1


def test_someone_elses_files_are_not_overwritten(items, tmp_path):
    (tmp_path / "summary.md").write_text("mine")
    with pytest.raises(InputError, match="could be lost"):
        evaluate(items, tmp_path, ["blind"], FakeModel(lambda _: "A"))


@pytest.mark.parametrize(
    ("said", "verdict", "correct", "by"),
    [
        ("12.5 KG.", None, True, "words"),
        ("twelve and a half kilos", "**Verdict:** right\nScore: 4", True, "judge"),
        ("not 12.5 kg", "Verdict: wrong\nScore: 0", False, "judge"),
        ("-12.5 kg", "Verdict: right or wrong", False, "unjudged"),
    ],
)
def test_a_judge_marks_open_answers(clips, tmp_path, said, verdict, correct, by):
    item, judge = Item("q", str(clips["red"]), "How heavy?", answer="12.5 kg"), FakeModel(lambda _: verdict)
    figures = evaluate([item], tmp_path, ["blind"], FakeModel(lambda _: said), judge=judge)["blind"]
    assert (figures["accuracy"], figures["graded_by"], figures["model_calls"]) == (correct, {by: 1}, 1)
    assert figures["judging"]["model_calls"] == len(judge.requests)
    assert all(said in request.messages[0].text for request in judge.requests)


@pytest.mark.parametrize(("said", "correct"), [("It is red.", True), ("Bored.", False)])
def test_a_small_model_does_not_judge(clips, tmp_path, caplog, said, correct):
    item = Item("q", str(clips["red"]), "Colour?", answer="Red")
    assert (
        evaluate([item], tmp_path, ["blind"], FakeModel(lambda _: said, small=True))["blind"]["accuracy"]
        == correct
    )
    assert "--judge" in caplog.text


def test_intervals_match_values_worked_out_separately():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert mcnemar(1, 9) == 22 / 1024
    assert paired_interval(9, 1, 48) == pytest.approx((0.16 - 0.1222, 0.16 + 0.1222), abs=1e-4)


@given(st.integers(0, 2000), st.integers(0, 50), st.integers(1, 2000))
def test_intervals_hold_their_estimate(wins, losses, ties):
    total = wins + losses + ties
    for right in (0, wins, total):
        assert 0 <= wilson(right, total)[0] <= right / total <= wilson(right, total)[1] <= 1
    low, high = paired_interval(wins, losses, total)
    assert -1 <= low <= (wins - losses) / total <= high <= 1
    assert 0 <= mcnemar(wins, losses) == mcnemar(losses, wins) <= 1


@given(*[st.lists(st.integers(0, 30), min_size=2, max_size=2, unique=True).map(sorted)] * 2)
def test_overlap_counts_shared_seconds(first, second):
    a, b = set(range(*first)), set(range(*second))
    assert overlap(tuple(first), tuple(second)) == pytest.approx(len(a & b) / len(a | b))
