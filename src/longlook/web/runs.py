"""Stored runs. One is served only beside its video, so runs about other videos stay private."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Self

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

import longlook
from longlook import report
from longlook.errors import InputError
from longlook.paths import runs_folder
from longlook.run import Coverage, Usage, describe, history
from longlook.run.answer import Status
from longlook.run.history.stored import ID, summarise
from longlook.video import Video
from longlook.web.setup import Opened, Record, Text

router = APIRouter(prefix="/runs")

_LISTED = 20
_REPORT_POLICY = "sandbox allow-popups allow-popups-to-escape-sandbox"  # the rest is in the report itself


class Placed(Record):
    position: float
    """On the joined timeline."""
    video: Text
    time: float
    """In the file `video`."""
    clock: datetime | None
    quote: Text | None


class Evidence(Placed):
    source: str
    note: Text


class Answer(Record):
    """As `longlook ask --json` prints it, with its run and three sentences for people."""

    run: str
    text: Text
    choice: str | None
    status: Status
    evidence: list[Evidence]
    usage: Usage
    coverage: Coverage
    exhausted: str | None
    model: Text
    small_model: bool
    strategy: str
    details: dict[str, Any]
    seen: str
    spent: str
    cut_short: str | None

    @classmethod
    def of(cls, answer: longlook.Answer) -> Self:
        said = {
            "seen": describe.seen(answer.coverage),
            "spent": describe.spent(answer.usage),
            "cut_short": describe.cut_short(answer),
        }
        return cls.model_validate(vars(answer) | said | {"run": answer.folder.name})


class Asked(Record):
    run: str
    question: Text


@router.get("")
def runs(video: Opened) -> list[Asked]:
    """The latest 20 questions about a video that came to an answer, newest first."""
    return list(islice(_answered(video), _LISTED))


@router.get("/{run}")
def answer(video: Opened, run: str) -> Answer:
    """A stored answer."""
    return Answer.of(stored_answer(video, run))


@router.get(
    "/{run}/evidence/{rank}", response_class=FileResponse, responses={200: {"content": {"image/jpeg": {}}}}
)
def evidence(video: Opened, run: str, rank: int) -> FileResponse:
    """A cited frame as the model saw it. The strongest has the rank 1."""
    summary = _summary(video, run)
    cited = summary.answered.evidence if summary.answered else []
    if not 1 <= rank <= len(cited) or not (path := summary.folder / cited[rank - 1].path).is_file():
        raise InputError(f"That run has no evidence {rank}. Its answer lists what there is.")
    return FileResponse(path, media_type="image/jpeg")


@router.get("/{run}/report", response_class=HTMLResponse)
def report_page(video: Opened, run: str) -> HTMLResponse:
    """The run as one HTML file that opens offline."""
    page = report.render(_summary(video, run).folder)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


def stored_answer(video: Video, run: str) -> longlook.Answer:
    if not (stored := history.load(_summary(video, run).folder).answer()):
        raise InputError(f"The run {run} has no answer. Its report says how far it got.")
    return stored


def _answered(video: Video) -> Iterator[Asked]:
    files = _real(file.path for file in video.files)
    for summary in history.summaries():
        if summary.start and summary.answered and _real(summary.start.videos) == files:
            yield Asked(run=summary.id, question=summary.start.question)


def _summary(video: Video, run: str) -> history.Summary:
    summary = summarise(runs_folder() / run) if ID.fullmatch(run) else None
    if summary and summary.start and _real(summary.start.videos) <= _real(file.path for file in video.files):
        return summary
    raise InputError(f"There is no run {run!r} of this video. It may have been deleted. Start a new chat.")


def _real(paths: Iterable[str | Path]) -> set[Path]:
    return {Path(path).resolve() for path in paths}
