import asyncio

import pytest
import torch
import transformers

from longlook.drawing import Visit, balloon, boat, bus, lakeside
from longlook.models.embedded import open_search_model
from longlook.models.embedded.defaults import SEARCH_MODEL
from longlook.models.embedded.hub import fetch
from longlook.models.embedded.int8 import Int8Linear, has_int8
from longlook.models.embedded.worker import Crew, Worker


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 CPU")
def test_8_bit_layers_stay_close_to_floats_even_at_the_extremes():
    torch.manual_seed(0)
    linear, tokens = torch.nn.Linear(256, 64), torch.randn(2, 9, 256) * torch.logspace(-1, 2, 9)[:, None]
    with torch.no_grad():
        linear.weight[0], tokens[0, 0, 1:] = 1, 5  # the largest products, side by side
        exact = linear(tokens)
        assert ((Int8Linear(linear)(tokens) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.05


def test_a_crew_takes_a_core_each_and_leaves_other_threads_theirs():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert asyncio.run(Crew().map(lambda n: (n, torch.get_num_threads()), [7, 8])) == [(7, 1), (8, 1)]
        assert asyncio.run(Worker().run(torch.get_num_threads)) == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.real_models
def test_vectors_agree_with_stock_siglip():
    images = [lakeside([Visit(shape, "red", 0, 2)])(1) for shape in (balloon, boat, bus)]
    texts = ["A hot-air balloon", "A sailing boat", "A bus"]
    folder, model = fetch(SEARCH_MODEL).folder, open_search_model()
    inputs = transformers.AutoProcessor.from_pretrained(folder)(
        text=[text.lower() for text in texts], images=images, padding="max_length", max_length=64
    ).convert_to_tensors("pt")
    with torch.inference_mode():
        stock = transformers.AutoModel.from_pretrained(folder)(**inputs)

    fast, exact = (asyncio.run(model.embed_pictures(images, exact=exact)) for exact in (False, True))
    words = asyncio.run(model.embed_texts(texts))

    assert (fast * stock.image_embeds.numpy()).sum(axis=1).min() > 0.95
    assert (exact * stock.image_embeds.numpy()).sum(axis=1).min() > 0.995
    assert (words * stock.text_embeds.numpy()).sum(axis=1).min() > 0.995
    assert (fast @ words.T).argmax(axis=0).tolist() == [0, 1, 2]
    chances = stock.logits_per_image[0].sigmoid().tolist()
    assert [model.probability(x) for x in (words @ exact[0]).tolist()] == pytest.approx(chances, abs=0.05)
