"""`ask`, and `Chat` for questions that follow each other."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longlook import report as reports
from longlook.api.calls import Source, blocking, estimate, given_subtitles, opening
from longlook.background import meanwhile, wait_for
from longlook.index import Index
from longlook.index.subtitles import Subtitles
from longlook.models import Model, open_model
from longlook.run import Answer, Question, Run
from longlook.run.question import Exchange
from longlook.run.trace import check_writable
from longlook.settings import load_settings
from longlook.strategies import Strategy, load_strategy
from longlook.video import Video
from longlook.video.file import Time

_REMEMBERED = 20  # exchanges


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
    earlier: Sequence[Answer] = (),
    hurry: threading.Event | None = None,
) -> Answer:
    """Answer a question about a file, a folder or a URL. A limit left out is the strategy's own.

    `start` and `end` are the command line's --from and --to. `model` is a name, or a `Model` of your own.
    The question may refer to `earlier` answers. Setting `hurry` ends the search with the best answer so far.
    """
    asked = Question(question, options, [_exchange(answer) for answer in earlier[-_REMEMBERED:]])
    chosen = load_strategy(strategy) if isinstance(strategy, str) else strategy
    limits = {"frames": max_frames, "tokens": max_tokens, "cost": max_cost, "seconds": max_seconds}
    budgets = {small: chosen.budget(small, **limits) for small in (False, True)}
    check_writable()
    if report is not None:
        reports.check_target(Path(report))
    opened, within = await opening(video, start, end)
    settings = load_settings(model=model if isinstance(model, str | None) else model.name, base_url=base_url)
    index = await Index.open(opened, *within, await given_subtitles(opened, subtitles))
    searches = chosen.settings.searches(within[1] - within[0])
    async with meanwhile(estimate(index) if searches else asyncio.sleep(0)):
        if isinstance(model, str | None):
            model = await asyncio.to_thread(open_model, settings)
    run = Run(opened, asked, model, budgets[model.small], within, index, settings, hurry)
    answer = await run.play(chosen.spelling, chosen)
    if report is not None:
        await asyncio.to_thread(reports.save, answer.folder, Path(report))
    return answer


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


def _exchange(answer: Answer) -> Exchange:
    return Exchange(answer.question, answer.text[:2000], [item.position for item in answer.evidence[:8]])
