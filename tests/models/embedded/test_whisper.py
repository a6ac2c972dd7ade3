import asyncio
import io
import shutil
import subprocess
from itertools import pairwise

import av
import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from longlook.errors import InputError
from longlook.index.speech.cues import sentences
from longlook.models.embedded import whisper
from longlook.models.embedded.voice import RATE, Phrase, find_phrases, spoken
from longlook.models.embedded.whisper import judging
from longlook.models.embedded.whisper.decoder import Decoder
from longlook.models.embedded.whisper.windows import pack
from longlook.models.embedded.whisper.words import Draft, Word, align


def phrase(start, seconds):
    return Phrase(start, np.ones(round(seconds * RATE), np.float32))


@given(st.lists(st.tuples(st.sampled_from([0, 0.4, 0.9]), st.integers(1, 900)), min_size=1, max_size=12))
def test_phrases_are_short_apart_and_hold_all_clear_speech(runs):
    chances = np.concatenate([np.full(length, chance, np.float32) for chance, length in runs])
    found, inside = spoken(chances), np.zeros(len(chances), bool)
    assert all(0 <= first < last <= min(first + 400, len(chances)) for first, last in found)
    assert all(one[1] <= following[0] for one, following in pairwise(found))
    for first, last in found:
        inside[first:last] = True
    ends = np.cumsum([length for _, length in runs])
    assert all(
        inside[end - n : end].all() for (p, n), end in zip(runs, ends, strict=True) if p > 0.5 and n >= 8
    )
    assert bool(found) <= (chances > 0.5).any()


@given(st.lists(st.tuples(st.sampled_from([0, 0.1, 500]), st.floats(0.3, 12.8)), min_size=1, max_size=12))
def test_packing_loses_no_sound(steps):
    phrases = []
    for pause, seconds in steps:
        phrases.append(phrase((phrases[-1].end if phrases else 0) + pause, seconds))
    windows = pack(phrases)
    assert [one for window in windows for one in window.phrases] == phrases
    kept = sum(window.samples().sum() for window in windows)
    assert kept == pytest.approx(sum(len(one.samples) for one in phrases), abs=len(phrases))


@pytest.mark.parametrize(("first", "time"), [(" This", 200), (" Yes.", 51)])
def test_a_first_word_stays_with_its_sentence(first, time):
    (window,) = pack([phrase(50, 6), phrase(200, 4)])
    shares = window.share([Word(1, first, 0), Word(7, " is", 0)])
    assert [word.time for words in shares.values() for word in words] == pytest.approx([time, 200.6])


def test_alignment_never_goes_back_for_one_stray_glance():
    focus = np.eye(50, dtype=np.float32)[[5, 10, 45, 20, 30]]
    focus[2, 15] = 0.2
    assert align(focus) == [5, 10, 15, 20, 30]


@pytest.mark.parametrize(("step", "kept"), [(0, 4), (15, 40)])
def test_a_loop_is_cut_but_a_speaker_may_repeat(step, kept):
    draft = Draft()
    for number in range(40):
        draft.add(number % 4, 0, np.arange(1500) == number * step)
        if draft.cut_loop():
            break
    assert len(draft.tokens) == len(draft.focus) == len(draft.doubts) == kept


def test_unsure_phrases_take_the_language_of_their_neighbours():
    phrases = [phrase(0, 4), phrase(4, 1), phrase(60, 3), phrase(63, 3)]
    chances = np.array([[0.9, 0.1, 0], [0, 0.1, 0.9], [0.2, 0.3, 0.5], [0, 0.9, 0.1]])
    assert judging.by_language(phrases, chances, main=0) == [phrases[:2], phrases[2:]]


def test_doubtful_words_are_kept_only_amid_confident_speech():
    sentence, name, noise = phrase(0, 4), phrase(4, 1), phrase(60, 1)
    said = {sentence: [Word(1, " a", 0.1)] * 9, name: [Word(4, " b", 4)], noise: [Word(60, " c", 4)]}
    assert list(judging.believed(said, no_speech=0)) == [sentence, name]
    hum = {noise: [Word(60, " Hmm.", 1.2)]}
    assert (judging.believed(hum, no_speech=0.05), judging.believed(hum, no_speech=0.45)) == (hum, {})


@torch.inference_mode()
def test_the_decoder_agrees_with_transformers_also_after_rows_end():
    torch.manual_seed(0)
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 2, "init_std": 0.3}
    heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes, **heads)).eval()
    sound, tokens = torch.randn(3, 20, 16), torch.randint(100, (3, 4))

    def stock(sound, tokens):
        return model(encoder_outputs=(sound,), decoder_input_ids=tokens).logits

    decoder, audible = Decoder(model, sound), (torch.arange(20) < 8).expand(3, 1, 20)
    assert torch.allclose(decoder.first(7, audible), stock(sound[:, :8], torch.full((3, 1), 7)), atol=1e-4)
    assert torch.allclose(decoder.step(tokens[:, :3])[0], stock(sound, tokens)[:, 2], atol=1e-4)
    rows = decoder.keep([1, 2])
    assert sorted(rows) == [1, 2]
    assert torch.allclose(decoder.step(tokens[rows, 3:])[0], stock(sound, tokens)[rows, 3], atol=1e-4)


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="not a Whisper"):
        whisper.open_whisper(str(tmp_path))


def speak(text, voice, start):
    wave = subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "--stdout", text], stdout=-1, check=True)
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(wave.stdout)) as sound:
        frames = [part for frame in sound.decode() for part in resampler.resample(frame)]
    return find_phrases(np.concatenate([frame.to_ndarray()[0] for frame in frames]), start)


@pytest.mark.real_models
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_distant_sentences_in_two_languages_and_a_noise():
    noise = Phrase(500, np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32))
    phrases = [
        *speak("Please remember to close the window before you leave the office.", "en-us", 10),
        noise,
        *speak("La reunión de mañana empieza a las nueve en la oficina central.", "es", 1000),
        *speak("The train to London leaves at seven in the morning.", "en-us", 3000),
    ]
    model = whisper.open_whisper(whisper.BASE)
    heard = asyncio.run(model.transcribe(phrases, None, only_english=True))
    assert [round(one.start) for one in heard.passed] == [1000]
    cues = sentences(heard.said | asyncio.run(model.transcribe(heard.passed, "es")).said)
    assert [cue.start for cue in cues] == pytest.approx([10, 1000, 3000], abs=0.5)
    for words, cue in zip(["window", "reunión", "London"], cues, strict=True):
        assert words in cue.text
    with pytest.raises(InputError, match="no language 'xx'"):
        asyncio.run(model.transcribe(phrases, "xx"))
