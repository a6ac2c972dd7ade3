"""A recording with something to see, hear and read, and processes that index it with stand-in models."""

import multiprocessing
import os
from contextlib import contextmanager
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import longlook
from longlook.background import wait_for
from longlook.errors import LonglookError
from longlook.index import Index
from longlook.models.embedded.voice import RATE
from longlook.models.embedded.whisper.words import Word
from tests.fakes import COLOURS, FakeSearchModel

SCENE, SCENES = 40, 12
PROCESSES = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
PROCESSES.set_forkserver_preload(
    [__name__, "longlook.api", "longlook.index.speech", "longlook.index.screen.sweep"]
)


def record(path, scenes=SCENES, first=0):
    """Each scene has a square of its own size, a line of its own length, and a tone of its own pitch."""
    with av.open(str(path), "w") as file:
        picture = file.add_stream(
            "libx264", 1, width=192, height=108, options={"preset": "ultrafast", "g": "10"}
        )
        sound = file.add_stream("mp2", RATE, layout="mono", bit_rate=32_000)
        for second in range(SCENE * scenes):
            scene, within = divmod(second + SCENE * first, SCENE)
            image = Image.new("RGB", (192, 108), (200, 200, 200))
            canvas = ImageDraw.Draw(image)
            canvas.rectangle((10, 45, 60 + 9 * scene, 100), list(COLOURS.values())[scene % 4])
            canvas.text((10, 8), "H" * (3 + scene), "black", ImageFont.load_default(14))
            tone = np.sin(2 * np.pi * 100 * (3 + scene) * np.arange(RATE) / RATE) * 9000 * (10 <= within < 13)
            samples = av.AudioFrame.from_ndarray(tone[None].astype(np.int16), "s16", "mono")
            samples.sample_rate, samples.pts, samples.time_base = RATE, second * RATE, Fraction(1, RATE)
            file.mux(picture.encode(av.VideoFrame.from_image(image)) + sound.encode(samples))
        file.mux(picture.encode() + sound.encode())
    return path


@contextmanager
def stand_ins(called=lambda: None):
    """`called` hears of each use of a model. Work is saved more often than it really is, to be cut into."""

    class Pictures(FakeSearchModel):
        async def embed_pictures(self, images, *, exact=False):
            called()
            return await super().embed_pictures(images, exact=exact)

    async def transcribe(phrases, language, only_english):
        called()
        pitches = {one: np.abs(np.fft.rfft(one.samples)).argmax() / one.seconds for one in phrases}
        said = {one: [Word(one.start, f" {round(pitch, -2):.0f} Hz.", 0)] for one, pitch in pitches.items()}
        return SimpleNamespace(said=said, passed=[], languages={"en"})

    def loud(sound):
        return np.abs(np.pad(sound, (0, -len(sound) % 512))).reshape(-1, 512).max(axis=1) * 2 + 0.0

    def locate(pixels, scale):
        rows, columns = np.nonzero(pixels < 50)
        if 0 < len(rows) < 1500:
            (left, right), (top, bottom) = ((min(axis) - 1, max(axis) + 2) for axis in (columns, rows))
            yield np.float32([(left, top), (right, top), (right, bottom), (left, bottom)])

    def recognise(pixels, corners):
        called()
        return f"{np.ptp(corners[:, 0]):.0f} wide"

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LONGLOOK_SPEECH_MODEL", "stand-in")
        for name, value in {
            "models.embedded.open_search_model": Pictures,
            "models.embedded.whisper.open_whisper": lambda name: SimpleNamespace(transcribe=transcribe),
            "models.embedded.voice._chances": loud,
            "models.embedded.ocr.locate": locate,
            "models.embedded.ocr.recognise": recognise,
            "index.speech.part._STRETCH": SCENE,
            "index.screen.part._SAVE_SECONDS": 0,
        }.items():
            patch.setattr(f"longlook.{name}", value)
        yield


def contents(video, source):
    """What the index holds of one source, with nothing built."""
    with stand_ins():
        index = Index(longlook.Video(video))
        if source != "picture":
            return [(cue.text, round(cue.start / 5)) for cue in getattr(index, source)().cues]
        found = [wait_for(index.search(colour, 2, sources=[source], refine=False)) for colour in COLOURS]
        return [[(moment.time // SCENE, round(moment.score, 2)) for moment in some] for some in found]


def covered(video, source):
    with stand_ins():
        return Index(longlook.Video(video)).covered()[source]


def build(video, source, called=lambda: None):
    with stand_ins(called):
        longlook.build_index(video, sources=[source])


class Indexer:
    """Another process. Iterating gives "call" for each use of a model, then "done" or the error."""

    def __init__(self, video, source, full_after=None):
        self._heard, told = PROCESSES.Pipe(duplex=False)
        arguments = (os.environ["LONGLOOK_HOME"], video, source, full_after, told)
        self.process = PROCESSES.Process(target=_index, args=arguments, daemon=True)
        self.process.start()
        told.close()

    def __iter__(self):
        try:
            while self._heard.poll(120):
                yield self._heard.recv()
        except (EOFError, BrokenPipeError):  # the second is how Windows says it
            self.process.join()


def _index(home, video, source, full_after, told):
    os.environ["LONGLOOK_HOME"] = home
    calls = 0

    def called():
        nonlocal calls
        calls += 1
        told.send("call")
        if calls == full_after:
            fill_the_disk()

    try:
        build(video, source, called)
        told.send("done")
    except LonglookError as error:
        told.send(str(error))


def fill_the_disk(room=0):
    """From now on this process can write no file past this size."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
