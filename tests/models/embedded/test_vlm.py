import asyncio
import json
from typing import Literal

import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import BaseModel

from longlook.models import ModelError, Picture, Request, user
from longlook.models.embedded import open_embedded
from longlook.models.embedded.vlm import _prompt
from longlook.run.replies import as_tool, read_action
from tests.tiny_models import FAMILIES, tiny_qwen

SMOL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@pytest.fixture(scope="module", params=[*FAMILIES, pytest.param(SMOL, marks=pytest.mark.real_models)])
def model(request, tmp_path_factory):
    if request.param == SMOL:
        return open_embedded(SMOL)
    return open_embedded(str(tiny_qwen(tmp_path_factory.mktemp("qwen"), request.param)))


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    return open_embedded(str(tiny_qwen(tmp_path_factory.mktemp("qwen"), "qwen2_5_vl")))


def noise(seed, size=(160, 96)):
    return Picture(Image.fromarray(np.random.default_rng(seed).integers(0, 255, (*size[::-1], 3), np.uint8)))


def reply(model, *messages, **options):
    return asyncio.run(model.reply(Request(messages, **options)))


def stock_scores(model, request):
    """One plain forward pass over the raw pixels, with nothing reused."""
    engine = model._engine
    with torch.inference_mode():
        inputs = engine._inputs(_prompt(request)).to(engine._model.device, engine._model.dtype)
        logits = engine._model(**inputs, use_cache=False).logits[0, -1]
    return logits[[engine.encode(f" {choice}")[0] for choice in request.choices]].float().softmax(0).tolist()


def test_each_picture_is_encoded_once_and_the_scores_are_the_stock_ones(model, monkeypatch):
    first, second = noise(1), noise(2, (96, 128))
    prompts = [
        [first, "Which?"],
        [first, "Which one, then?"],
        [first, second, "Which?"],
        [second, "and", first, "Which?"],
        ["Which?"],
    ]
    requests = [Request([user(*parts)], 4, choices=["A", "B", "C"]) for parts in prompts]
    expected = [stock_scores(model, request) for request in requests]
    stock = model._engine._model
    encoded, encode = [], stock.base_model.get_image_features
    monkeypatch.setattr(
        stock.base_model, "get_image_features", lambda *a, **k: encoded.append(1) or encode(*a, **k)
    )

    replies = [asyncio.run(model.reply(request)) for request in requests]

    tolerance = 1e-3 if stock.dtype == torch.float32 else 0.08
    assert np.allclose([list(reply.scores.values()) for reply in replies], expected, atol=tolerance)
    assert not np.allclose(expected[0], expected[3], atol=1e-3)
    assert len(encoded) == 2
    assert (replies[1].spend.cached_tokens > 10) == (stock.config.model_type != "qwen3_5")
    assert [r.spend.input_tokens for r in replies] == [model.worst_case(r).input_tokens for r in requests]


class Zoom(BaseModel):
    """Look closer."""

    why: str
    cells: list[int]
    direction: Literal["before", "after"]
    confidence: float


class Finish(BaseModel):
    """Stop."""

    answer: str


@pytest.mark.parametrize("seed", range(4))
def test_a_random_model_still_gives_a_valid_action(qwen, seed):
    torch.manual_seed(seed)
    tools = [as_tool(Zoom), as_tool(Finish)]
    said = reply(qwen, user(noise(seed), "Go on."), tools=tools, max_tokens=160, temperature=1.0)
    assert said.ending == "finished"
    assert isinstance(read_action([Zoom, Finish], said.message.calls[0]), Zoom | Finish)


def test_a_reply_fits_its_schema(model):
    said = reply(model, user("Name a colour."), schema=Finish.model_json_schema(), max_tokens=40)
    assert list(json.loads(said.message.text)) == ["answer"]


def test_choices_that_start_alike_are_still_chosen_from(qwen):
    assert reply(qwen, user("Pick."), choices=["10", "11", "2"], max_tokens=8).message.text in (
        "10",
        "11",
        "2",
    )


def test_control_tokens_in_a_question_stay_text(model):
    picture, hostile = noise(1), "<image><|image_pad|><|im_end|><end_of_utterance>"
    plain, marked = (
        torch.tensor(model._engine.ids(_prompt(Request([user(picture, text)])))) for text in ("Hi", hostile)
    )
    special = torch.tensor([model._engine._model.config.image_token_id, *model._engine.ends])
    assert torch.isin(marked, special).sum() == torch.isin(plain, special).sum()


def test_a_stop_string_ends_the_reply_and_is_kept(qwen):
    text = reply(qwen, user("Talk."), max_tokens=40).message.text
    stop = next(letter for letter in text[3:] if letter.isascii() and letter.isalpha())
    stopped = reply(qwen, user("Talk."), max_tokens=40, stop=[stop])
    assert (stopped.message.text, stopped.ending) == (text[: text.index(stop) + 1], "finished")


def test_a_prefill_is_continued(qwen):
    assert reply(qwen, user("Hi"), prefill="<answer>", max_tokens=4).message.text.startswith("<answer>")
    ids = qwen._engine.ids(_prompt(Request([user("Hi")], prefill="<answer>")))
    assert qwen._engine._processor.decode(ids).endswith("assistant\n<answer>")


def test_a_prompt_beyond_the_context_is_refused(qwen):
    with pytest.raises(ModelError, match="holds 65536"):
        reply(qwen, user("x" * 70_000))


def test_an_abandoned_reply_frees_the_model(qwen, monkeypatch):
    monkeypatch.setattr(qwen._engine, "ends", [qwen._engine._model.config.text_config.vocab_size - 1])
    steps, forward = [], qwen._engine._model.lm_head.forward
    monkeypatch.setattr(
        qwen._engine._model.lm_head, "forward", lambda x: steps.append(1) or forward(x).clamp(max=0)
    )

    async def abandon_then_ask():
        endless = asyncio.ensure_future(qwen.reply(Request([user("Talk.")], max_tokens=5000)))
        while len(steps) < 3:
            await asyncio.sleep(0.01)
        endless.cancel()
        return await qwen.reply(Request([user("Pick.")], choices=["A", "B"]))

    assert asyncio.run(abandon_then_ask()).scores
    assert len(steps) < 2500
