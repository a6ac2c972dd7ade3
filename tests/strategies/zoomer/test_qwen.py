"""The released checkpoint's architecture, with random weights."""

import json

import pytest
from PIL import Image

import longlook
from longlook.drawing import write_video

transformers = pytest.importorskip("transformers")

from longlook.models import Message, open_model  # noqa: E402
from longlook.models.embedded.vlm import _prompt  # noqa: E402
from longlook.settings import Settings as ModelSettings  # noqa: E402
from longlook.strategies.zoomer.episode import Episode  # noqa: E402
from longlook.strategies.zoomer.settings import Settings  # noqa: E402
from tests.strategies.zoomer.players import zoom  # noqa: E402
from tests.tiny_models import tiny_qwen  # noqa: E402


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    tiny_qwen(folder, "qwen2_5_vl")
    return f"local:{folder}"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    path = tmp_path_factory.mktemp("wide") / "wide.mp4"
    return write_video(path, lambda time: Image.new("RGB", (1280, 720), (int(20 * time), 0, 0)), 8)


def test_each_frame_reaches_the_model_as_its_label_and_120_tokens(qwen, wide):
    episode = Episode(longlook.Video(wide), "Why?", Settings(frames="exact", reply_tokens=2))
    episode.step(Message("assistant", [zoom(1, 3, 1)]))
    model = open_model(ModelSettings(model=qwen))
    text = model._engine._processor.tokenizer.decode(model._engine.ids(_prompt(episode.request())))
    frame = f"<|vision_start|>{'<|image_pad|>' * 120}<|vision_end|>"
    assert f"user\n<frame0_time0.00s>{frame}<frame1_time2.00s>{frame}" in text
    assert f"\n<frame0_time1.00s>{frame}<frame1_time3.00s>{frame}\n</tool_response>\n" in text
    assert f"assistant\n{zoom(1, 3, 1)}<|im_end|>" in text


def test_a_run_ends_in_a_valid_answer(qwen, wide):
    answer = longlook.ask(wide, "Which colour?", ["Red", "Blue"], "zoomer:glance=3,reply_tokens=8", qwen)
    assert answer.choice in ("A", "B") and answer.usage.frames == 3
    assert [evidence.image.size for evidence in answer.evidence] == [(420, 224)] * 3
    assert json.loads(json.dumps(answer.to_dict()))["details"]["forced"]
