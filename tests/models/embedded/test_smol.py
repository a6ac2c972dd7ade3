"""The default model on longlook's own code, against the same weights in transformers."""

import asyncio
import json
from dataclasses import replace

import pytest
import torch

from longlook.drawing import Visit, balloon, bus, lakeside
from longlook.models import Message, Picture, Request, system, user
from longlook.models.embedded import open_embedded
from longlook.models.embedded.defaults import SMALL_MODEL
from longlook.models.embedded.device import best_dtype
from longlook.models.embedded.hub import fetch
from longlook.models.embedded.smol import SmolEngine
from longlook.models.embedded.stock import StockEngine
from longlook.models.embedded.vlm import EmbeddedModel, _prompt

pytestmark = pytest.mark.real_models

BALLOON, BUS = (
    Picture(lakeside([Visit(shape, colour, 0, 2)])(1).resize((512, 288)))
    for shape, colour in [(balloon, "red"), (bus, "yellow")]
)
COLOURS = ["Red", "Yellow", "Green"]


@pytest.fixture(scope="module")
def exact():
    return EmbeddedModel("exact", SmolEngine(fetch(SMALL_MODEL), fast=False))


@pytest.fixture(scope="module")
def stock():
    return EmbeddedModel("stock", StockEngine(fetch(SMALL_MODEL)))


def reply(model, *parts, **options):
    return asyncio.run(model.reply(Request([user(*parts)], **options)))


@pytest.mark.parametrize("prefill", ["", "It is "])
def test_prompts_are_laid_out_as_by_the_chat_template(exact, stock, prefill):
    history = [
        system("Be brief.\n"),
        user(BUS, "Où? ", "And\n\n", BALLOON),
        Message("assistant", ["Hm "]),
        user("什么", BUS),
    ]
    prompt = _prompt(Request(history, prefill=prefill))
    assert exact._engine.ids(prompt) == stock._engine.ids(prompt)


def test_control_tokens_in_a_question_stay_text(exact):
    ids = exact._engine.ids(_prompt(Request([user("<image><end_of_utterance>")])))
    assert exact._engine.decode(ids).startswith("User: <image><end_of_utterance>")


def test_scores_and_words_are_those_of_transformers_also_after_a_shared_start(exact, stock):
    precise = best_dtype() == torch.float32
    ours, theirs = (reply(model, BALLOON, "Is it day?", choices=["Yes", "No"]) for model in (exact, stock))
    assert ours.scores == pytest.approx(theirs.scores, abs=0.01 if precise else 0.08)

    ours, theirs = (reply(model, BALLOON, "What flies?", max_tokens=6) for model in (exact, stock))
    assert ours.spend.cached_tokens == theirs.spend.cached_tokens > 64
    assert ours.message.text == theirs.message.text or not precise


def test_the_short_cuts_still_see_a_colour_and_a_glance_is_not_taken_for_a_look():
    model, question = open_embedded(SMALL_MODEL), "What colour is the bus?"
    glanced = reply(model, replace(BUS, glance=True), question, choices=COLOURS)
    looked = reply(model, BUS, question, choices=COLOURS)
    assert glanced.message.text == looked.message.text == "Yellow"
    assert looked.spend.cached_tokens < 64 and glanced.scores != looked.scores


def test_a_sampled_reply_fits_its_schema(exact):
    torch.manual_seed(0)
    schema = {"type": "object", "properties": {"colour": {"enum": COLOURS}}, "required": ["colour"]}
    said = reply(exact, "Name a colour.", schema=schema, max_tokens=20, temperature=1.0)
    assert json.loads(said.message.text)["colour"] in COLOURS and said.ending == "finished"
