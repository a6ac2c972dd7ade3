"""Transcribing phrases: pack them, tell their languages, write, and go back for what was skipped."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from longlook.errors import InputError
from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.int8 import Int8Linear, has_int8
from longlook.models.embedded.loading import load
from longlook.models.embedded.voice import RATE, Phrase
from longlook.models.embedded.whisper import BATCH, judging
from longlook.models.embedded.whisper.decoder import Decoder
from longlook.models.embedded.whisper.windows import Transcript, Window, pack
from longlook.models.embedded.whisper.words import MOMENTS, MOMENTS_PER_SECOND, Draft
from longlook.models.embedded.worker import Worker

_ATTEMPTS = 3


class _Task(NamedTuple):
    language: str | None
    only_english: bool


class Whisper:
    def __init__(self, weights: Weights) -> None:
        if load(AutoConfig, weights).model_type != "whisper":
            raise InputError(
                f"{weights.name} is not a Whisper. Set speech_model to one like openai/whisper-small."
            )
        self.name, self._worker = weights.name, Worker()
        int8 = has_int8(best_device())
        self._dtype = torch.float32 if int8 else best_dtype()
        self._model = load(
            WhisperForConditionalGeneration, weights, dtype=self._dtype, device_map=best_device()
        )
        self._features = load(WhisperFeatureExtractor, weights)
        self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self._config = self._model.generation_config
        codes = getattr(self._config, "lang_to_id", None) or {"en": 0}  # some know only English
        self._languages: dict[str, int] = {code.strip("<|>"): token for code, token in codes.items()}
        self._unwanted = torch.tensor(
            self._config.suppress_tokens or [], dtype=torch.long, device=best_device()
        )
        if int8:
            _quantize(self._model)
        for layer in self._model.model.encoder.layers:
            layer.register_forward_pre_hook(lambda *_: self._worker.checkpoint())

    async def transcribe(
        self, phrases: Sequence[Phrase], language: str | None, only_english: bool = False
    ) -> Transcript:
        """With `only_english`, speech that is not clearly in English is passed over."""
        known = self._languages
        if language and language not in known:
            raise InputError(
                f"{self.name} has no language {language!r}. Give one of {', '.join(sorted(known))}."
            )
        return await self._worker.run(lambda: self._transcribe(phrases, _Task(language, only_english)))

    def _transcribe(self, phrases: Sequence[Phrase], task: _Task) -> Transcript:
        transcript, windows = Transcript(), pack(phrases)
        for left in reversed(range(_ATTEMPTS)):
            batches = [windows[first : first + BATCH] for first in range(0, len(windows), BATCH)]
            windows = [
                again for batch in batches for again in self._attempt(batch, task, transcript, not left)
            ]
        transcript.passed.sort(key=lambda phrase: phrase.start)
        return transcript

    def _attempt(
        self, windows: Sequence[Window], task: _Task, transcript: Transcript, last: bool
    ) -> list[Window]:
        """Add the windows' words to the transcript. Returns windows of the phrases that need another try."""
        decoder, codes = Decoder(self._model, self._encode(windows)), list(self._languages)
        chances, no_speech = self._survey(decoder, windows)
        ready, again = {}, []
        for row, main in enumerate(judging.main_languages(chances[:, 0])):
            phrases, chance = windows[row].phrases, chances[row, 0, main]
            groups = judging.by_language(phrases, chances[row, 1:], main)
            if task.language:
                ready[row] = task.language
            elif len(groups) > 1 and not last:  # Whisper would translate or skip all but one language
                again += [window for group in groups for window in pack(group)]
            elif task.only_english and judging.hard(phrases, codes[main], chance, no_speech[row]):
                transcript.passed += phrases
            else:
                ready[row] = codes[main]
        transcript.languages.update(ready.values())
        said, skipped = transcript.said, []
        for row, draft in self._write(decoder, ready).items():
            phrases = windows[row].phrases
            written = windows[row].share(draft.words(self._tokenizer))
            for phrase, words in judging.believed(written, no_speech[row]).items():
                said[phrase] = max(said.get(phrase, []), words, key=len)
            missed = [phrase for phrase in phrases if judging.skipped(phrase, said.get(phrase, []))]
            skipped += missed if len(missed) < len(phrases) else []  # the same window would give the same
        return again + pack(sorted(skipped, key=lambda phrase: phrase.start))

    def _encode(self, windows: Sequence[Window]) -> Tensor:
        sounds = [window.samples() for window in windows]
        spectra = self._features(sounds, sampling_rate=RATE, return_tensors="pt").input_features
        at_once = 1 if best_device().type == "cpu" else len(windows)  # a CPU is fastest within its cache
        parts = spectra.to(best_device(), self._dtype).split(at_once)
        return torch.cat([self._model.model.encoder(part).last_hidden_state for part in parts])

    def _survey(self, decoder: Decoder, windows: Sequence[Window]) -> tuple[judging.Chances, list[float]]:
        """Each language's chance in each window and then in each of its phrases, and that of no speech."""
        shape = (len(windows), 1 + max(len(window.phrases) for window in windows), MOMENTS)
        audible = torch.ones(shape, dtype=torch.bool)
        seconds = torch.arange(MOMENTS) / MOMENTS_PER_SECOND
        for row, window in enumerate(windows):
            for number, (start, end) in enumerate(zip(window.starts, window.ends, strict=True), 1):
                audible[row, number] = (start <= seconds) & (seconds < end)
        logits = decoder.first(self._config.decoder_start_token_id, audible.to(best_device())).cpu()
        no_speech = logits[:, 0].softmax(-1)[:, self._config.no_timestamps_token_id - 1]
        return logits[..., list(self._languages.values())].softmax(-1).numpy(), no_speech.tolist()

    def _write(self, decoder: Decoder, languages: dict[int, str]) -> dict[int, Draft]:
        """Greedy decoding of some of the decoder's rows, each in its language."""
        drafts, end = {row: Draft() for row in languages}, self._config.eos_token_id
        rows = decoder.keep(list(languages))
        tokens = [self._opening(languages[row]) for row in rows]
        for _ in range(self._model.config.max_target_positions - len(self._opening("en"))):
            if not rows:
                break
            self._worker.checkpoint()
            logits, focus = decoder.step(torch.tensor(tokens, device=best_device()))
            logits[:, end + 1 :] = logits[:, self._unwanted] = -torch.inf
            likelihoods, best = logits.log_softmax(-1).max(-1)
            going = []
            steps = zip(rows, best.tolist(), likelihoods.tolist(), focus.cpu().numpy(), strict=True)
            for place, (row, token, likelihood, attended) in enumerate(steps):
                if token != end:
                    drafts[row].add(token, -likelihood, attended)
                    if not drafts[row].cut_loop():
                        going.append(place)
            rows = [rows[place] for place in decoder.keep(going)]
            tokens = [drafts[row].tokens[-1:] for row in rows]
        return drafts

    def _opening(self, language: str) -> list[int]:
        config = self._config
        task = [self._languages[language], config.task_to_id["transcribe"]] if config.is_multilingual else []
        return [config.decoder_start_token_id, *task, config.no_timestamps_token_id]


def _quantize(model: Any) -> None:
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear):
            if layer.bias is None:
                layer.bias = nn.Parameter(torch.zeros(layer.out_features))
            model.set_submodule(name, Int8Linear(layer))
