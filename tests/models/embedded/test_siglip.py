import asyncio

import pytest
import torch
import transformers

from longlook.drawing import Visit, balloon, boat, bus, lakeside
from longlook.models.embedded import open_search_model
from longlook.models.embedded.defaults import SEARCH_MODEL
from longlook.models.embedded.hub import fetch
from longlook.models.embedded.int8 import Int8Linear, has_int8


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 CPU")
def test_8_bit_layers_stay_close_to_floats_even_at_the_extremes():
    torch.manual_seed(0)
    linear, tokens = torch.nn.Linear(256, 64), torch.randn(2, 9, 256) * torch.logspace(-1, 2, 9)[:, None]
    with torch.no_grad():
        linear.weight[0], tokens[0, 0, 1:] = 1, 5  # the largest products, side by side
        exact = linear(tokens)
        assert ((Int8Linear(linear)(tokens) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.05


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
