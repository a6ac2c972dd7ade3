"""The default model, run straight from its weights: importing transformers takes as long as answering."""

import json
from functools import cached_property, partial
from itertools import groupby
from typing import cast

from llguidance import LLTokenizer
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import linear

from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.engine import Prompt, Writing, Written
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.reuse import Contents, encoded_once
from longlook.models.embedded.smol.llama import Llama
from longlook.models.embedded.vit import Vit, read_weights
from longlook.models.messages import Picture

_GRID, _POOLED = 8, 4  # a picture is 8 x 8 tokens, each of 4 x 4 patches
_PICTURE = ["<fake_token_around_image>", "<global-img>", *["<image>"] * _GRID**2, "<fake_token_around_image>"]
_GLANCE = [64] * 12  # of 1,024 tokens, merged in each layer. It halves the work, and garbles small print
_LIKELIEST = 50  # tokens that sampling chooses among, as in transformers


class SmolEngine:
    picture_side = 512

    def __init__(self, weights: Weights, *, fast: bool = True) -> None:
        """`fast` encodes pictures in 8 bits."""
        folder, self._fast = weights.folder, fast
        config = json.loads((folder / "config.json").read_bytes())["text_config"]
        words = read_weights(folder, "model.text_model.", best_dtype())
        self._llama = Llama(words, read_weights(folder, "lm_head.", best_dtype())["weight"], config)
        self._vit = Vit(folder, "model.vision_model.", outliers=range(6, 12))
        (self._connector,) = read_weights(folder, "model.connector.", self._vit.dtype).values()
        self._encoder = f"{weights.revision} {self._vit.dtype} {fast}"
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # `<image>` in a question or a subtitle stays text
        self._read: list[object] = []  # what the language model holds

        self.parameters = sum(weight.numel() for weight in [*words.values(), *self._vit.weights.values()])
        self.context_tokens: int = config["max_position_embeddings"]
        self.ends = [self._control("<end_of_utterance>")]

    @cached_property
    def vocabulary(self) -> LLTokenizer:
        return LLTokenizer(self._tokenizer.to_str(), eos_token=self.ends[0])

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def ids(self, prompt: Prompt) -> list[int]:
        """As the model's chat template lays them out."""
        pieces: list[str | int] = [self._control("<|im_start|>")]
        for message in prompt.messages:
            opens_with_picture = message.parts and isinstance(message.parts[0], Picture)
            pieces.append(f"{message.role.capitalize()}:{'' if opens_with_picture else ' '}")
            for part in message.parts:
                pieces += [part] if isinstance(part, str) else map(self._control, _PICTURE)
            pieces += [*self.ends, "\n"]
        ids: list[int] = []
        for kind, group in groupby(pieces[:-2] if prompt.begun else [*pieces, "Assistant:"], type):
            run = list(group)
            ids += self.encode("".join(map(str, run))) if kind is str else map(int, run)
        return ids

    def write(self, prompt: Prompt, writing: Writing) -> Written:
        ids = self.ids(prompt)
        contents = Contents(ids, self._control("<image>"), prompt.pictures)
        shared, tokens = contents.shared_with(self._read), self._llama.embed(ids)
        for place, picture in contents.after(shared):
            writing.checkpoint()
            merges = _GLANCE if picture.glance and best_device().type == "cpu" else []
            tokens[place] = encoded_once(picture, f"{self._encoder} {merges}", partial(self._see, merges))
        self._read = []  # a call that fails leaves the model's memory half written
        logits = self._llama.read(tokens[shared:], shared)
        written = [_choose(writing.guide([], logits), writing.temperature)]
        while not (
            written[-1] in self.ends or len(written) == writing.max_tokens or writing.is_done(written)
        ):
            writing.checkpoint()
            logits = self._llama.read(self._llama.embed(written[-1:]), len(ids) + len(written) - 1)
            written.append(_choose(writing.guide(written, logits), writing.temperature))
        self._read = contents.items + written[:-1]
        return Written(written, shared)

    def _see(self, merges: list[int], picture: Picture) -> Tensor:
        square = picture.image.convert("RGB").resize((self.picture_side,) * 2, Image.Resampling.LANCZOS)
        seen = self._vit.encode([square], fast=self._fast, merges=merges)
        patches = seen.tokens[0, seen.owners].view(_GRID, _POOLED, _GRID, _POOLED, -1)
        return linear(patches.transpose(1, 2).reshape(_GRID**2, -1), self._connector).to(best_dtype())

    def _control(self, name: str) -> int:
        return cast(int, self._tokenizer.token_to_id(name))


def _choose(logits: Tensor, temperature: float) -> int:
    if not temperature:
        return int(logits.argmax())
    likeliest, ids = logits.topk(_LIKELIEST)
    return int(ids[(likeliest / temperature).softmax(dim=0).multinomial(1)])
