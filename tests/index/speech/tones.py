"""Videos in which a tone stands for a word, and a Whisper that names the tones that it is really given."""

from fractions import Fraction

import av
import numpy as np
import pytest

from longlook.errors import InputError
from longlook.models.embedded import voice, whisper
from longlook.models.embedded.whisper.windows import Transcript, pack
from longlook.models.embedded.whisper.words import Word

RATE = 16_000
FOREIGN = 30
"""Words from this number on are not English."""


def film(path, seconds, words=(), *, present=None, layout="mono", gains=(1,), codec=None, tracks=1):
    """`words` are (number, start, end), in the last track. Only the `present` stretches have packets."""
    wave = np.zeros(round(seconds * RATE), np.float32)
    for number, start, end in words:
        clock = np.arange(round(start * RATE), round(end * RATE))
        wave[clock] = 0.3 * np.sin(2 * np.pi * 100 * number * clock / RATE)
    with av.open(path, "w") as output:
        picture = output.add_stream("mpeg4", 1, options={"g": "10"})
        picture.width = picture.height = 32
        sounds = [output.add_stream(codec or "flac", RATE, layout=layout) for _ in range(tracks)]
        packets = []
        for sound in sounds:
            heard = sound is sounds[-1]
            sound.disposition = av.stream.Disposition.default if heard else 0
            packets += _encoded(sound, np.outer(gains, wave * heard), present or [(0, seconds)])
        for second in range(seconds):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            frame.pts, frame.time_base = second, Fraction(1)
            packets += picture.encode(frame)
        output.mux(sorted(packets + picture.encode(None), key=lambda packet: packet.dts * packet.time_base))
    return path


def _encoded(stream, channels, present):
    frame = av.AudioFrame.from_ndarray(channels.astype(np.float32), "fltp", stream.layout.name)
    frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
    packets = [packet for packet in stream.encode(frame) + stream.encode(None) if packet.size]
    return [p for p in packets if any(start <= max(0, p.pts * p.time_base) < end for start, end in present)]


class ToneWhisper:
    def __init__(self):
        self.heard = []
        """Each word with the name of the model that wrote it."""
        self.opened = []
        self.missing = None

    def open(self, name):
        if name == self.missing:
            raise InputError(f"Cannot find the model {name}")
        self.opened.append(name)
        return self

    async def transcribe(self, phrases, language, only_english=False):
        transcript = Transcript()
        for window in pack(phrases):
            sound, words = window.samples(), []
            for phrase, start, end in zip(window.phrases, window.starts, window.ends, strict=True):
                spectrum = abs(np.fft.rfft(sound[round(start * RATE) : round(end * RATE)]))
                number = round(spectrum.argmax() / (end - start) / 100)
                if only_english and number >= FOREIGN:
                    transcript.passed.append(phrase)
                    continue
                transcript.languages.add("pt" if number >= FOREIGN else "en")
                self.heard.append((number, self.opened[-1]))
                text = f" Word {number}{f' in {language}' if language else ''}."
                times = np.linspace(start + 0.3, end - 0.3, len(text))
                words += [Word(time, letter, 0) for time, letter in zip(times, text, strict=True)]
            transcript.said |= window.share(words)
        return transcript


@pytest.fixture
def ears(monkeypatch):
    def loud(sound):
        return (abs(np.pad(sound, (0, -len(sound) % 512))).reshape(-1, 512).max(1) > 0.1).astype(np.float32)

    model = ToneWhisper()
    monkeypatch.setattr(voice, "_chances", loud)
    monkeypatch.setattr(whisper, "open_whisper", model.open)
    monkeypatch.setattr(whisper, "defaults", lambda: ("quick", "strong"))
    return model
