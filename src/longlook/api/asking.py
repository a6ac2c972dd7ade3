"""`ask`, and `Chat` for questions that follow each other."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from longlook import events
from longlook import report as reports
from longlook.api.calls import Source, blocking, estimate, given_subtitles, opening
from longlook.background import meanwhile, wait_for
from longlook.index import Index, Moment
from longlook.index.clips import save_clips
from longlook.index.subtitles import Subtitles
from longlook.models import Model, open_model
from longlook.run import Answer, Question, Run
from longlook.run.question import Exchange, without_spending_limit
from longlook.run.trace import check_writable
from longlook.settings import Settings, load_settings
from longlook.strategies import Strategy, load_strategy
from longlook.video import Video
from longlook.video.file import Time
from longlook.video.sources import is_url

_REMEMBERED = 20  # exchanges
_AROUND = 3.0  # seconds on each side of a piece of evidence that its clip holds, besides the padding


async def ask_async(
    video: Source,
    question: str,
    options: Sequence[str] | None = None,
    strategy: str | Strategy = "scout",
    model: str | Model | None = None,
    *,
    base_url: str | None = None,
    subtitles: str | Path | Subtitles | None = None,
    start: Time = 0,
    end: Time | None = None,
    max_frames: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    max_seconds: float | None = None,
    report: str | Path | None = None,
    clips: str | Path | None = None,
    earlier: Sequence[Answer] = (),
    hurry: threading.Event | None = None,
) -> Answer:
    """Answer a question about a file, a folder or a URL. A limit left out is the strategy's own.

    `start` and `end` are the command line's --from and --to. `model` is a name, or a `Model` of your own.
    The question may refer to `earlier` answers. Setting `hurry` ends the search with the best answer so far.
    With `clips`, each piece of evidence is also saved in that folder as a playable file, which `.clip` names.
    """
    question, dollars = without_spending_limit(question)
    if dollars is not None and (max_cost is None or dollars < max_cost):
        max_cost = dollars
        events.notice(f"Spending at most ${dollars:g}, as the question asks.")
    asked = Question(question, options, [_exchange(answer) for answer in earlier[-_REMEMBERED:]])
    chosen = load_strategy(strategy) if isinstance(strategy, str) else strategy
    limits = {"frames": max_frames, "tokens": max_tokens, "cost": max_cost, "seconds": max_seconds}
    budgets = {small: chosen.budget(small, **limits) for small in (False, True)}
    check_writable()
    if report is not None:
        reports.check_target(Path(report))
    settings = load_settings(model=model if isinstance(model, str | None) else model.name, base_url=base_url)
    if isinstance(video, str) and is_url(video):  # a download takes longer than finding a fault in the model
        model = await _opened(model, settings)
        budgets[model.small].check_keepable(model)
    opened, within = await opening(video, start, end)
    index = Index(opened, *within, await given_subtitles(opened, subtitles))
    searches = chosen.settings.searches(within[1] - within[0])
    async with meanwhile(estimate(index) if searches else asyncio.sleep(0)):
        model = await _opened(model, settings)
    run = Run(opened, asked, model, budgets[model.small], within, index, settings, hurry)
    answer = await run.play(chosen.spelling, chosen)
    if report is not None:
        await asyncio.to_thread(reports.save, answer.folder, Path(report))
    return answer if clips is None else await asyncio.to_thread(_with_clips, opened, answer, Path(clips))


ask = blocking(ask_async)


class Chat:
    """Questions about one video, each of which may refer to the earlier ones.

    It takes the keywords of `ask`, whose limits apply to each question.
    """

    def __init__(
        self, video: Source, strategy: str = "scout", model: str | Model | None = None, **keywords: Any
    ) -> None:
        self.video = video if isinstance(video, Video) else Video(video)
        self.answers: list[Answer] = []
        self._keywords = keywords | {"strategy": load_strategy(strategy), "model": model}

    async def ask_async(self, question: str, options: Sequence[str] | None = None, **keywords: Any) -> Answer:
        keywords = self._keywords | keywords
        answer = await ask_async(self.video, question, options, earlier=self.answers, **keywords)
        self.answers.append(answer)
        return answer

    def ask(self, question: str, options: Sequence[str] | None = None, **keywords: Any) -> Answer:
        return wait_for(self.ask_async(question, options, **keywords))


async def _opened(model: str | Model | None, settings: Settings) -> Model:
    return await asyncio.to_thread(open_model, settings) if isinstance(model, str | None) else model


def _with_clips(video: Video, answer: Answer, folder: Path) -> Answer:
    moments = [
        Moment(item.time, item.video, item.time - _AROUND, item.time + _AROUND, 1, False, item.position)
        for item in answer.evidence
    ]
    saved = zip(answer.evidence, save_clips(video, moments, folder.absolute()), strict=True)
    return replace(answer, evidence=[replace(item, clip=moment.clip) for item, moment in saved])


def _exchange(answer: Answer) -> Exchange:
    return Exchange(answer.question, answer.text[:2000], [item.position for item in answer.evidence[:8]])
