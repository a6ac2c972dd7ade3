"""`ask`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from longlook.api.calls import Source, Time, blocking, opening
from longlook.index.subtitles import Subtitles, load_subtitles
from longlook.models import Model, open_model
from longlook.run import Answer, Question, Run
from longlook.settings import load_settings
from longlook.strategies import load_strategy


async def ask_async(
    video: Source,
    question: str,
    options: Sequence[str] | None = None,
    strategy: str = "scout",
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
) -> Answer:
    """Answer a question about a file, a folder or a URL. A limit left out is the strategy's own.

    `start` and `end` are the command line's --from and --to. `model` is a name, or a `Model` of your own.
    """
    asked, chosen = Question(question, options), load_strategy(strategy)
    limits = {"frames": max_frames, "tokens": max_tokens, "cost": max_cost, "seconds": max_seconds}
    budgets = {small: chosen.budget(small, **limits) for small in (False, True)}
    opened, within = await opening(video, start, end)
    if isinstance(subtitles, str | Path):
        subtitles = await asyncio.to_thread(load_subtitles, opened, Path(subtitles))
    settings = load_settings(model=model if isinstance(model, str | None) else model.name, base_url=base_url)
    if isinstance(model, str | None):
        model = await asyncio.to_thread(open_model, settings)
    run = Run(opened, asked, model, budgets[model.small], within, subtitles, settings)
    return await run.play(strategy, chosen)


ask = blocking(ask_async)
