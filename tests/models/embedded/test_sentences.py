import asyncio

import numpy as np
import pytest
import torch
import transformers

from longlook.errors import LonglookError
from longlook.models.embedded.hub import fetch
from longlook.models.embedded.layers import Layers
from longlook.models.embedded.sentences import RANKING_MODEL, SENTENCE_MODEL, open_sentences

TEXTS = ["The budget is due in May.", "预算五月到期", "Ok 😀", "¿Cuándo vence? " * 12, "code XK-42_b"]


def stock(kind, name, *texts):
    folder = fetch(name).folder
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(*texts, padding=True, return_tensors="pt")
    with torch.inference_mode():
        return kind.from_pretrained(folder, dtype=torch.float32)(**inputs)


@pytest.mark.real_models
def test_both_models_agree_with_transformers():
    model, query = open_sentences(), "When is the budget due?"
    states = stock(transformers.AutoModel, SENTENCE_MODEL, TEXTS).last_hidden_state[:, 0]
    odds = stock(transformers.AutoModelForSequenceClassification, RANKING_MODEL, [query] * len(TEXTS), TEXTS)

    assert np.allclose(asyncio.run(model.embed(TEXTS)), torch.nn.functional.normalize(states), atol=2e-3)
    assert np.allclose(asyncio.run(model.relevance(query, TEXTS)), odds.logits[:, 0], atol=0.05)


@pytest.mark.real_models
def test_very_long_and_empty_texts_are_read():
    odds = asyncio.run(open_sentences().relevance("word " * 5000, ["other " * 5000, "", "half \ud83d"]))
    assert odds.shape == (3,) and np.isfinite(odds).all()


@pytest.mark.parametrize("kept", [0, 20, -8])
def test_weights_that_were_cut_short_name_the_folder_to_delete(tmp_path, kept):
    from safetensors.numpy import save

    folder = tmp_path / "model" / "snapshots" / "main"
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(save({"weight": np.ones((4, 4), np.float32)})[:kept])
    with pytest.raises(LonglookError, match=r"damaged.*Delete .*model to download"):
        Layers(folder, "", 1e-6)
