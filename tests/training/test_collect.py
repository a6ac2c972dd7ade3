"""Experts here read the pixels that they are sent."""

import json
import re
from dataclasses import replace

import pytest
from datasets import load_from_disk

from longlook.errors import InputError
from longlook.models import ModelError
from longlook.training.episodes.collect import _shuffled, collect, reflect
from longlook.training.episodes.data import to_messages
from longlook.training.episodes.sharegpt import export, read_episodes
from longlook.training.folders import claim
from longlook.training.pipeline import starting_model
from longlook.training.recipe import load_recipe
from tests.fakes import FakeModel
from tests.models.hosted.server import Server
from tests.strategies.zoomer.players import looks_in, parts_of, zoom
from tests.training.support import answer, quick

LETTERS = {"red": "A", "green": "B", "blue": "C", "yellow": "D"}


def looks(request, rates=(1.5, 2.5)):
    """Zooms after the glow at each rate in turn, and says what it saw. After the last it gives no option."""
    _, *clips = looks_in(parts_of(request))
    glow = next(
        p.frames[0].time for p in request.pictures if min(high for _, high in p.image.getextrema()) > 240
    )
    if seen := [colour for clip in clips for _, colours in clip for colour in colours]:
        return answer(LETTERS[seen[0]])
    return zoom(glow, glow + 2, rates[len(clips)]) if len(clips) < len(rates) else answer("Unsure")


def hasty(request):
    return looks(request, rates=[1.5])


def test_only_right_and_well_formed_episodes_are_kept(items, tmp_path):
    tally = collect(items, tmp_path / "hasty", quick(), FakeModel(hasty))
    assert tally.well_formed == 8 and 0 < tally.kept == tally.right < 8
    answers = {item.id: item.answer for item in items}
    for row in load_from_disk(tmp_path / "hasty" / "dataset"):
        assert to_messages(row)[-1].text == answer(answers[row["id"]])
        assert len(row["images"]) == 8 + 3

    tally = collect(items, tmp_path / "sloppy", quick(), FakeModel(lambda request: "So: " + looks(request)))
    assert (tally.right, tally.kept) == (8, 0)


def test_an_expert_on_a_server(items, tmp_path, monkeypatch):
    monkeypatch.setenv("LONGLOOK_CHECK_SERVER", "false")
    with Server(lambda prompt: "\n" + answer(items[0].answer)) as server:
        recipe = load_recipe(expert="any-name", base_url=server.url)
        assert collect(items[:1], tmp_path, recipe).kept == 1
    assert to_messages(read_episodes(tmp_path)[0])[-1].text == answer(items[0].answer)


def test_a_budget_stops_it_and_the_next_run_pays_for_nothing_twice(items, tmp_path, caplog):
    expert = FakeModel(looks, concurrency=1)
    first = collect(items, tmp_path, quick("collect.max_tokens=9000"), expert)
    assert 0 < first.played < 8 and first.spent.tokens <= 9000 and "--max-tokens" in caplog.text
    expert.requests.clear()
    assert collect(items, tmp_path, quick(), expert).kept == len(read_episodes(tmp_path)) == 8
    assert sum(len(request.messages) == 2 for request in expert.requests) == 8 - first.played
    assert {request.temperature for request in expert.requests} == {1}


def test_a_failing_expert_is_not_asked_on_and_on(items, tmp_path):
    def refuses(request):
        raise ModelError("The key is wrong.")

    expert = FakeModel(refuses, concurrency=1)
    with pytest.raises(ModelError, match="key"):
        collect(items, tmp_path, quick(), expert)
    assert len(expert.requests) == 5
    assert collect(items, tmp_path, quick(), FakeModel(looks)).kept == 8


def test_a_run_that_made_nothing_binds_its_folder_to_nothing(items, tmp_path):
    def refuses(request):
        raise ModelError("There is no such model.")

    with pytest.raises(ModelError):
        collect(items, tmp_path, quick(), FakeModel(refuses))
    assert collect(items[:1], tmp_path, quick("zoomer.zooms=3")).kept == 1


@pytest.mark.parametrize("fault", [InputError, ModelError])
def test_questions_that_always_fail_hold_up_no_others(items, tmp_path, fault):
    asked = [replace(items[0], id=str(n), question=f"Which colour? #{n}#") for n in range(16)]
    order = [item.question for item in _shuffled(asked, 0)]

    def fails_on_every_other(request):
        if any(question in request.messages[1].text for question in order[1::2]):
            raise fault("Not this one.")
        return answer(items[0].answer)

    expert = FakeModel(fails_on_every_other, concurrency=1)
    assert collect(asked, tmp_path, quick("collect.limit=13"), expert).kept == 7
    tally = collect(asked, tmp_path, quick(), expert)
    assert tally.kept == len(read_episodes(tmp_path)) == 8
    assert tally.unplayable == (8 if fault is InputError else 0)


def test_one_broken_video_does_not_stop_a_recipe(items, tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("not a video")
    asked = [replace(items[0], video=str(broken)), *items[1:3]]
    assert starting_model(quick(), asked, tmp_path) == str(tmp_path / "base")


def test_reflection_continues_the_students_own_mistake(items, tmp_path):
    collect(items, tmp_path / "first", quick("collect.limit=2"))
    expert = FakeModel(looks)
    tally = reflect(items, FakeModel(hasty), tmp_path / "first", tmp_path / "mixed", quick(), expert)
    assert 0 < tally.kept == 8 - tally.right

    for request in expert.requests:
        told = request.messages[1].text
        assert "Closer." in told and "get it wrong" in told and "<answer>" not in told
    rows = list(read_episodes(tmp_path / "mixed"))
    assert [row["source"] for row in rows] == ["exemplar"] * 2 + ["reflection"] * tally.kept
    messages = to_messages(rows[-1])
    assert [message.role for message in messages] == ["system", *["user", "assistant"] * 3]
    assert messages[2].text != messages[4].text
    assert not re.search("get it wrong|Unsure", "".join(message.text for message in messages))


def test_the_scripted_expert_narrows_down_on_a_short_span(items, tmp_path):
    item = replace(items[0], spans=[(2.5, 3)])
    recipe = quick("zoomer.glance=2", "zoomer.zooms=4")
    assert collect([item], tmp_path / "a", recipe).kept == 1
    assert len(read_episodes(tmp_path / "a")[0]["messages"]) > 5
    with pytest.raises(InputError, match="needs each question's span"):
        collect([replace(item, spans=())], tmp_path / "b", recipe)


def test_an_export_reads_back_the_same(items, tmp_path):
    collect([items[0], replace(items[1], question="Is <image> a tag?")], tmp_path / "data", quick())
    file = export(tmp_path / "data", tmp_path / "factory")
    assert json.loads(file.with_name("dataset_info.json").read_text())["longlook"]["file_name"] == file.name
    for ours, theirs in zip(read_episodes(tmp_path / "data"), read_episodes(file), strict=True):
        assert [i.tobytes() for i in ours["images"]] == [i.tobytes() for i in theirs["images"]]
        said = [message.text.replace("<image>", "<image >") for message in to_messages(ours)]
        assert said == [message.text for message in to_messages(theirs)]


def test_a_folder_is_not_mixed_up_with_other_work(items, tmp_path):
    collect(items[:1], tmp_path / "data", quick())
    with pytest.raises(InputError, match=r"zoomer\.glance = 8, and now it is 4"):
        collect(items[:1], tmp_path / "data", quick("zoomer.glance=4"))
    with pytest.raises(InputError, match="could be lost"):
        collect(items[:1], tmp_path, quick())
    with claim(tmp_path / "busy", {}), pytest.raises(InputError, match="Another run"):
        collect(items[:1], tmp_path / "busy", quick())
