"""Requests are made to fit, and the worst case is one."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from longlook import events
from longlook.errors import InputError
from longlook.models import Limits, ModelError, PassingError, Picture, Request, user
from longlook.models.hosted.families import family_of, is_small
from longlook.models.hosted.fit import fit
from tests.models.hosted.support import (
    COLOURS,
    REPORT,
    colour_of,
    model_at,
    painted,
    read_colours,
    reply,
    showing,
)
from tests.models.hosted.wires import require

sizes = st.tuples(st.integers(1, 900), st.integers(1, 900))


def noise(side):
    return Picture(Image.fromarray(np.random.default_rng(0).integers(0, 255, (side, side, 3), np.uint8)))


@given(sizes, st.integers(64, 1000), st.integers(4096, 10**6), st.none() | st.integers(64, 800))
def test_the_seen_size_is_within_the_limits_and_stays_there(size, side, pixels, short_side):
    limits = Limits(1, side, pixels, 1, short_side=short_side)
    width, height = seen = limits.seen_size(*size)
    assert max(seen) <= min(side, max(size))
    assert width * height <= pixels
    assert min(seen) <= (short_side or math.inf)
    assert limits.seen_size(*seen) == seen


@given(st.lists(st.lists(sizes, max_size=4), min_size=1, max_size=3), st.integers(1, 6))
def test_fitting_loses_no_frame_and_no_text(turns, max_pictures):
    limits = Limits(max_pictures, 700, 700 * 700, 1)
    messages = [user("Turn", *(Picture(Image.new("RGB", size), [size]) for size in turn)) for turn in turns]
    fitted, changes = fit(request := Request(messages), limits)
    assert len(fitted.pictures) <= max_pictures
    assert all(max(picture.image.size) <= 700 for picture in fitted.pictures)
    assert [frame for each in fitted.pictures for frame in each.frames] == [s for turn in turns for s in turn]
    assert all(message.text.startswith("Turn") for message in fitted.messages)
    assert bool(changes) == (fitted.pictures != request.pictures)


def test_more_pictures_than_anthropic_takes_arrive_on_sheets(server):
    colours, heard = [COLOURS[number % 5] for number in range(180)], []
    with events.listen(heard.append):
        reply(model_at(server, "anthropic:claude-sonnet-5-5"), showing(*colours, size=(160, 90)))
    [prompt] = server.prompts
    cells = [sheet.crop((left, 30, left + 100, 90)) for sheet in prompt.pictures for left in (30, 190)]
    assert list(map(colour_of, cells)) == colours
    assert "#180" in prompt.text
    assert any(event.kind == "notice" and "sheets" in event.data["text"] for event in heard)


def test_a_large_picture_among_many_is_shrunk_for_anthropic(server):
    request = Request([user(painted("red", (2560, 1440)), *[painted("blue", (64, 36))] * 20)])
    assert reply(model_at(server, "anthropic:claude-sonnet-5-5"), request).message.text.startswith("red blue")
    assert server.prompts[0].pictures[0].size == (2000, 1125)


def test_a_heavy_request_is_shrunk_to_the_payload(server):
    reply(model_at(server, payload_mb=0.5), Request([user("Look.", *[noise(600)] * 4)]))
    assert len(server.prompts[0].pictures) == 4
    assert 250_000 < int(server.prompts[0].headers["content-length"]) <= 500_000


@pytest.mark.parametrize(
    ("settings", "cure"), [({"payload_mb": 0.05}, "PAYLOAD_MB"), ({"max_pictures": 1}, "MAX_PICTURES")]
)
def test_what_cannot_fit_is_refused_before_any_call(server, settings, cure):
    with pytest.raises(ModelError, match=cure):
        reply(model_at(server, picture_side=400, **settings), Request([user(*[noise(200)] * 30)]))
    assert not server.paths


def test_a_servers_own_picture_limit_is_learned(server):
    def one_at_a_time(prompt):
        require(len(prompt.pictures) == 1, "At most 1 image(s) may be provided in one prompt.")
        return read_colours(prompt)

    server.answer = one_at_a_time
    model, request = model_at(server), showing(*["red"] * 4)
    with pytest.raises(PassingError):
        reply(model, request)
    assert reply(model, request).message.text == "red"
    assert model.limits.max_pictures == 1


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("gpt-4o", 768),
        ("gpt-5", 768),
        ("openai/gpt-5-mini", 1248),
        ("gpt-5.4", 1600),
        ("gpt-6.1-sol", 1600),
        ("claude-sonnet-4-20250514", 1092),
        ("anthropic/claude-haiku-4.5", 1092),
        ("claude-opus-4-7", 1932),
        ("claude-sonnet-5-5", 1932),
    ],
)
def test_what_is_left_of_a_large_sheet(name, side):
    family = family_of(name)
    limits = Limits(1, family.side, family.pixels, 1, short_side=family.short_side)
    assert limits.seen_size(2560, 2560) == pytest.approx((side, side), abs=8)


def test_small_models_are_known_by_name():
    assert all(map(is_small, ["HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "qwen3.5:0.8b", "Qwen3-VL-2B"]))
    assert not any(
        map(is_small, ["Qwen3-VL-30B-A3B", "qwen3.5:9b", "gpt-5.4-mini", "relay", "x-1m", "y-2bit"])
    )


def test_the_worst_case_covers_a_cache_write_and_a_full_reply(server):
    most = model_at(server, "anthropic:claude-haiku-4-5").worst_case(showing("red", max_tokens=100))
    assert most.output_tokens == 100
    assert most.input_tokens < 300
    assert most.cost_usd == pytest.approx((1.25 * most.input_tokens + 5 * 100) / 1e6)


def test_stated_prices_are_used_with_the_cached_rate(server):
    server.cached_share = 0.5
    spend = reply(
        model_at(server, input_price=2, cached_price=1, output_price=10), showing("red", "red")
    ).spend
    dollars = 2 * spend.input_tokens - spend.cached_tokens + 10 * spend.output_tokens
    assert spend.cost_usd == pytest.approx(dollars / 1e6)
    with pytest.raises(InputError, match="OUTPUT_PRICE"):
        model_at(server, input_price=2)


def test_openrouter_is_told_the_dearest_price_that_was_reserved(server):
    reply(model_at(server, "openrouter:openai/gpt-4.1"), showing("red"))
    assert server.prompts[0].body["provider"]["max_price"] == pytest.approx({"prompt": 4, "completion": 16})


@pytest.mark.parametrize(
    ("name", "priced"),
    [
        ("openai:gpt-4.1", True),
        ("ollama:gemma4", True),
        ("ollama:big-cloud", False),
        ("gpt-4.1", False),
        ("openai:new", False),
    ],
)
def test_a_price_is_known_or_not(server, name, priced):
    assert model_at(server, name).priced == priced


def test_the_bound_for_an_unknown_model_follows_its_counts(server):
    model, request = model_at(server), showing(*["red"] * 32)
    loose = model.worst_case(request).input_tokens
    counted = reply(model, request).spend.input_tokens
    assert counted < model.worst_case(request).input_tokens < loose / 5


@pytest.mark.parametrize("native_tools", [True, False])
def test_the_worst_case_of_many_tools_counts_them_once(server, native_tools):
    tools = [replace(REPORT, name=f"report{number or ''}") for number in range(40)]
    model, request = model_at(server, "openai:gpt-4.1", native_tools=native_tools), showing(tools=tools)
    assert model.worst_case(request).input_tokens < 6 * reply(model, request).spend.input_tokens


def holds(model, request):
    return model.limits.holds(request, model.worst_case(request))


def test_pictures_that_are_billed_as_more_do_not_take_more_of_the_context(server):
    model = model_at(server, "openai:gpt-4o-mini")
    assert model.worst_case(showing(*["red"] * 32)).tokens > 2 * model.limits.context_tokens
    assert holds(model, showing(*["red"] * 32))
    assert not holds(model, showing(*["red"] * 490))


def test_prose_fills_the_context_though_it_is_reserved_by_the_byte(server):
    model, line = model_at(server, context_tokens=20_000), "A white van stops at the gate. "  # 8 tokens
    assert model.worst_case(Request([user(line * 1300)])).tokens > 40_000
    assert holds(model, Request([user(line * 1300)]))
    assert not holds(model, Request([user(line * 2500)]))
    assert not holds(model, Request([user("1" * 20_000)]))
    assert not holds(model, Request([user("门" * 20_000)]))
