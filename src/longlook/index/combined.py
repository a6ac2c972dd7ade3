"""One index of a video's pictures, speech and screen text, and one search over them."""

import asyncio
import bisect
import math
import time
from collections.abc import Collection
from functools import cache, cached_property
from typing import Self

from PIL.Image import Image

from longlook import extras, spans
from longlook.index.fusion import fuse
from longlook.index.moments import SOURCES, Moment, Source
from longlook.index.pictures import PictureIndex
from longlook.index.screen import ScreenText
from longlook.index.speech import Speech
from longlook.index.subtitles import Subtitles, load_subtitles, without_subtitles
from longlook.index.words import WordMatch, search_words
from longlook.spans import Span
from longlook.video import Video, VideoFile

_TURN = 12.0  # seconds for which one source is built before the next
_SHARES: dict[Source, float] = {"speech": 2, "picture": 1, "screen": 1}  # speech is slowest, and says most
_PICTURES, _WORDS = 20, 6  # candidates at least, since a lesser match may agree with another source's


class Index:
    """What is known of a range of the joined timeline. No model loads until one is needed."""

    def __init__(
        self, video: Video, start: float = 0, end: float = math.inf, subtitles: Subtitles | None = None
    ) -> None:
        """`subtitles` stand for all speech. Without them a file's own are used, or else it is transcribed."""
        self._video, self._range, self._given = video, (start, min(end, video.duration)), subtitles
        self._own = cache(lambda: load_subtitles(video))
        self._local = extras.is_installed("local")
        self._pictures = PictureIndex(video, *self._range)
        self._spent = dict.fromkeys(_SHARES, 0.0)

    def within(self, start: float, end: float) -> Self:
        """The index of another range, which need not read the subtitles again."""
        index = type(self)(self._video, start, end, self._given)
        index._own = self._own
        return index

    def seconds_needed(self, sources: Collection[Source] = SOURCES, *, coarse: bool = False) -> float:
        """Roughly how long `build` would take on this machine."""
        return sum(
            self._pictures.seconds_needed(coarse=coarse)
            if source == "picture"
            else self._reader(source).seconds_needed()
            for source in self._buildable(sources)
        )

    async def build(
        self, *, sources: Collection[Source] = SOURCES, coarse: bool = False, seconds: float = math.inf
    ) -> bool:
        """Do what is missing, for about `seconds` at most. Returns whether that was all of it.

        The whole range is sampled once, and then the sources take turns, which go on from call to call.
        """
        deadline, waiting = time.monotonic() + seconds, self._buildable(sources)
        if "picture" in waiting:
            await self._pictures.build_to(self._pictures.first_step, seconds)
        while waiting:
            source = min(waiting, key=lambda source: self._spent[source] / _SHARES[source])
            started = time.monotonic()
            turn = max(0.0, min(deadline - started, _TURN if len(waiting) > 1 else math.inf))
            if source == "picture":
                finished = await self._pictures.build(coarse=coarse, seconds=turn)
            else:
                finished = await (await asyncio.to_thread(self._reader, source)).build(seconds=turn)
            self._spent[source] += time.monotonic() - started
            if finished:
                waiting.remove(source)
            elif time.monotonic() >= deadline:
                return False
        return True

    async def search(
        self, query: str | Image, top: int, *, sources: Collection[Source] = SOURCES, refine: bool = True
    ) -> list[Moment]:
        """The distinct moments that match best, of what is built so far. A picture is compared with pictures.

        `refine` embeds close rivals among the pictures exactly.
        """
        # In turn, since each takes all the cores.
        words = await self._search_words(query, max(top, _WORDS), sources) if isinstance(query, str) else []
        pictures = []
        if "picture" in self._buildable(sources):
            pictures = await self._pictures.search(query, max(top, _PICTURES), refine=refine)
        return (await asyncio.to_thread(fuse, pictures, words))[:top]

    def covered(self) -> dict[Source, list[Span]]:
        """What can be searched, on the joined timeline. Pictures count once they had the coarse pass."""
        unheard = [(file.offset, file.offset + file.duration) for file in self._unsubtitled]
        subtitled = spans.gaps(unheard, *self._range)
        heard = self._speech.covered() if self._local else []
        return {
            "picture": self._pictures.covered() if self._local else [],
            "speech": spans.merge([*subtitled, *heard]),
            "screen": self._screen.covered() if self._local else [],
        }

    def picture_step(self) -> float | None:
        """The seconds between samples where they are sparsest. None while a part has none."""
        return self._pictures.step() if self._local else None

    def speech(self) -> Subtitles:
        """The subtitles, and what is transcribed so far of the files that have none."""
        heard = self._speech.cues() if self._local else []
        return Subtitles([*self._subtitles.between(*self._range), *heard])

    def screen(self) -> Subtitles:
        """The text that was read off the picture so far."""
        return Subtitles(self._screen.cues() if self._local else [])

    def _buildable(self, sources: Collection[Source]) -> list[Source]:
        return [source for source in _SHARES if self._local and source in sources]

    def _reader(self, source: Source) -> Speech | ScreenText:
        return self._speech if source == "speech" else self._screen

    async def _search_words(self, query: str, top: int, sources: Collection[Source]) -> list[Moment]:
        texts = {"speech": self.speech, "screen": self.screen}
        cues = {name: (await asyncio.to_thread(texts[name])).cues for name in texts if name in sources}
        matches = await search_words(query, cues, top) if any(cues.values()) else []
        return [self._moment(match) for match in matches]

    def _moment(self, match: WordMatch) -> Moment:
        files, position = self._video.files, max(match.start, self._range[0])
        file = files[bisect.bisect(files, position, key=lambda file: file.offset) - 1]
        start = position - file.offset
        return Moment(
            time=start,
            video=file.path,
            start=start,
            end=min(min(match.end, self._range[1]) - file.offset, file.duration),
            score=match.score,
            weak=match.weak,
            position=position,
            clock=file.clock_at(start),
            matched=("speech" if match.source == "speech" else "screen",),
            quote=match.quote,
        )

    @property
    def _subtitles(self) -> Subtitles:
        return self._own() if self._given is None else self._given

    @cached_property
    def _unsubtitled(self) -> list[VideoFile]:
        return without_subtitles(self._video, self._own()) if self._given is None else []

    @cached_property
    def _speech(self) -> Speech:
        return Speech(self._video, *self._range, files=self._unsubtitled)

    @cached_property
    def _screen(self) -> ScreenText:
        return ScreenText(self._video, *self._range)
