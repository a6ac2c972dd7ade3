import asyncio
import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from longlook import InputError, Video
from longlook.models import ModelError, PassingError, Picture, Request, Spend, user
from longlook.run import Budget, OutOfBudget, Question, Run, Verdict, gate
from longlook.run.answering import answer_from, looks
from tests.fakes import FakeModel, names_the_colour


def play(path, model, strategy, **limits):
    budget = Budget(**{"frames": 100, "tokens": 100_000} | limits)
    run = Run(Video(path), Question("Which colour?", ["Blue", "Red"]), model, budget, (0, 600))
    return asyncio.run(run.play("test", strategy))


def trace_of(home):
    (path,) = home.glob("runs/*/trace.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


async def red_frame_answer(run):
    return await answer_from(run, looks(await run.frames_at([100, 405], size=160)))


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(gate, "FIRST_PAUSE", 0)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 30), st.integers(2000, 9000), st.floats(0.2, 0.9), st.integers(0, 99))
def test_parallel_failing_workers_stay_within_budget_and_leave_enough_to_answer(
    squares, frames, tokens, cost, seed
):
    chance = random.Random(seed)

    def respond(request):
        if request.max_tokens == 200 and chance.random() < 0.2:
            raise PassingError("dropped")
        return "B"

    async def strategy(run):
        (frame,) = await run.frames_at([405], size=160)
        (kept,) = looks([frame])
        await run.call(Request([user(kept)], 1), role="first")

        async def worker():
            while True:
                await run.call(
                    Request([user(*looks([frame] * chance.randint(0, 3)), "x" * 400)], 200), role="work"
                )

        stops = await asyncio.gather(*(worker() for _ in range(6)), return_exceptions=True)
        assert all(isinstance(stop, OutOfBudget | ModelError) for stop in stops)
        return await answer_from(run, [kept])

    model = FakeModel(respond, price=1e-4)
    answer = play(squares, model, strategy, frames=frames, tokens=tokens, cost=cost)

    usage = answer.usage
    assert (answer.status, answer.choice) == ("out_of_budget", "B")
    assert (
        usage.frames == len({picture for request in model.requests for picture in request.pictures}) <= frames
    )
    assert usage.input_tokens + usage.output_tokens <= tokens
    assert usage.cost_usd <= cost
    assert usage.model_calls == len(model.requests)


def test_a_call_waits_for_reservations_that_will_not_be_spent(squares):
    async def strategy(run):
        await asyncio.gather(*(run.call(Request([user("Hi")], 3000), role="work") for _ in range(5)))
        return Verdict("done")

    answer = play(squares, FakeModel(lambda _: "ok", delay=0.01), strategy, tokens=5000)
    assert (answer.status, answer.usage.model_calls) == ("answered", 5)


def test_a_new_look_counts_its_frames_and_history_does_not(squares):
    async def strategy(run):
        frames = await run.sample(4, size=160)
        sheet = Picture(frames[0].image, frames)
        for parts in ([sheet], [sheet, "again"], [sheet, *looks(frames[:1])]):
            await run.call(Request([user(*parts)]), role="work")
        return Verdict("done")

    answer = play(squares, FakeModel(lambda _: "ok"), strategy)
    assert (answer.usage.frames, len(answer.coverage.looked_at)) == (5, 4)


def test_time_cuts_a_slow_call_short_and_the_answer_still_comes(squares):
    model = FakeModel(names_the_colour, delay=60)

    async def strategy(run):
        with pytest.raises(OutOfBudget):
            await run.call(Request([user("Hi")]), role="work")
        model.delay = 0
        return await red_frame_answer(run)

    answer = play(squares, model, strategy, seconds=4)
    assert (answer.status, answer.exhausted, answer.choice) == ("out_of_budget", "seconds", "B")


def test_evidence_is_the_frame_that_the_model_named(squares):
    answer = play(squares, FakeModel(names_the_colour), red_frame_answer)
    assert [(item.time, item.note, item.path.exists()) for item in answer.evidence] == [
        (405, "a red square", True)
    ]
    assert answer.coverage.longest_gap == (100, 405)


def test_a_made_up_citation_never_becomes_evidence(squares):
    answer = play(squares, FakeModel(lambda _: "Frames: 9, 2 (at 1:01)\nAnswer: B"), red_frame_answer)
    assert [item.time for item in answer.evidence] == [405]

    async def cites_the_unseen(run):
        return Verdict("Red", "B", [(frame, "") for frame in await run.frames_at([405], size=160)])

    with pytest.raises(RuntimeError, match="no model was shown"):
        play(squares, FakeModel(names_the_colour), cites_the_unseen)


def test_a_bad_reply_goes_back_with_the_reason_then_ends_in_a_named_status(squares):
    replies = iter(["Hard to say.", "B"])
    model = FakeModel(lambda _: next(replies))
    assert play(squares, model, red_frame_answer).choice == "B"
    assert "one letter" in model.requests[1].messages[-1].text

    answer = play(squares, FakeModel(lambda _: "Hard to say."), red_frame_answer)
    assert (answer.status, answer.choice, answer.usage.model_calls) == ("invalid_reply", None, 3)


def test_a_form_is_checked_and_repaired(squares):
    class Count(BaseModel):
        count: int

    async def strategy(run):
        return Verdict(str((await run.fill(Request([user("How many?")]), Count, role="count")).count))

    replies = iter(['{"count": "some"}', 'Sure: ```{"count": 3}```'])
    model = FakeModel(lambda _: next(replies))
    assert play(squares, model, strategy).text == "3"
    assert "count: Input should be a valid integer" in model.requests[1].messages[-1].text


def test_a_failed_run_keeps_its_trace_and_says_where(squares, home):
    def respond(_):
        raise PassingError("Overloaded.", spend=Spend())

    with pytest.raises(ModelError, match=r"after 6 tries\. Overloaded") as failure:
        play(squares, FakeModel(respond), red_frame_answer)

    start, message, *_, last = trace = trace_of(home)
    assert (start["format"], last["kind"], last["usage"]["frames"]) == (1, "failure", 2)
    assert [line["kind"] for line in trace].count("retry") == 5
    (folder,) = home.glob("runs/*")
    assert str(folder) in failure.value.__notes__[0]
    pictures = [part for part in message["parts"] if isinstance(part, dict)]
    assert [(p["frames"][0]["time"], (folder / p["picture"]).exists()) for p in pictures] == [
        (100, True),
        (405, True),
    ]


def test_a_cost_limit_without_a_price_is_refused(squares):
    model = FakeModel(names_the_colour)
    model.priced = False
    with pytest.raises(InputError, match="price of fake is unknown"):
        play(squares, model, red_frame_answer, cost=1)
    assert play(squares, model, red_frame_answer).usage.cost_usd is None
