import asyncio
import re

import longlook
from longlook.evaluation import Item, evaluate
from longlook.models import Message, Reply, Spend
from tests.fakes import FakeModel, colours_in

SPARSE = "captions:seconds=60,frames=12"


def describes_then_reads(request):
    if request.pictures:
        return f"A {next((c for p in request.pictures for c in colours_in(p.image)), 'grey')} view."
    found = re.search(r"\[(\S+)\] A (?!grey)(\w+)", request.messages[0].text)
    return f"{found[2]} from {found[1]}" if found else "nothing"


def test_segments_are_captioned_once_even_for_questions_asked_together(squares):
    model = FakeModel(describes_then_reads)

    async def both():
        return await asyncio.gather(*(longlook.ask_async(squares, q, None, SPARSE, model) for q in "xy"))

    answers = asyncio.run(both())
    assert [(answer.text, answer.evidence) for answer in answers] == [("red from 6:00", [])] * 2
    assert sorted(answer.usage.frames for answer in answers) == [0, 120]
    assert len(model.requests) == 12


def test_a_short_budget_answers_from_some_and_the_next_run_goes_on(squares, caplog):
    model = FakeModel(describes_then_reads, concurrency=1)
    short = longlook.ask(squares, "What?", None, SPARSE, model, max_frames=40)
    assert (short.status, short.text) == ("out_of_budget", "nothing")
    assert "only 3 of 10 segments" in caplog.text
    assert longlook.ask(squares, "What?", None, SPARSE, model).usage.frames == 84


def test_a_refusal_is_no_caption(squares, caplog):
    def squeamish(request):
        said = describes_then_reads(request)
        return Reply(Message("assistant", ["I decline."]), Spend(), "refused") if "A red" in said else said

    model = FakeModel(squeamish)
    assert longlook.ask(squares, "What?", None, SPARSE, model).details["captions"] == 9
    assert "decline" not in model.requests[-1].messages[0].text and "only 9 of 10" in caplog.text


def test_the_reported_cost_does_not_depend_on_the_cache(squares, tmp_path):
    items = [Item(id, str(squares), "What?", answer="red from 6:00") for id in "ab"]
    cold, warm = (
        evaluate(items, tmp_path / n, [SPARSE], FakeModel(describes_then_reads))[SPARSE] for n in "12"
    )
    assert (cold["tokens"], cold["frames"]) == (warm["tokens"], 120)
    assert (cold["paid"]["frames"], warm["paid"]["frames"]) == (120, 0)
