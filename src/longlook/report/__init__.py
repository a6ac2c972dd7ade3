"""A run as one HTML file that opens offline, and an answer as it shows in a notebook."""

import base64
import hashlib
import json
from functools import cache, partial
from pathlib import Path

import jinja2

from longlook import spans
from longlook.report import links, pictures, steps
from longlook.report.timeline import SLOTS, Timeline
from longlook.run import Answer, describe, history
from longlook.run.history.lines import Search, file_name
from longlook.times import format_time
from longlook.video.output import writing

__all__ = ["check_target", "notebook", "render", "save"]

_SUFFIXES = (".html", ".htm")
_EVIDENCE_BYTES, _STEP_BYTES = 2_000_000, 5_000_000
_HERE = Path(__file__).parent


def render(run_folder: Path, beside: Path | None = None) -> str:
    """From the folder alone: the video may be gone, and the run may have failed or been killed.

    `beside` is the folder that the page will be saved in, if any.
    """
    run = history.load(Path(run_folder))
    answer, cited = (run.answered.answer, run.answered.evidence) if run.answered else (None, [])
    sent = run.pictures
    timeline = Timeline(*run.start.span)
    seen = answer.coverage.looked_at if answer else [frame.position for each in sent for frame in each.frames]
    style = (_HERE / "report.css").read_text("utf-8")
    return _rendered(
        "report",
        run=run,
        answer=answer,
        cited=cited,
        usage=run.usage,
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        address=links.web_address(run.start.source),
        seeking=partial(links.seeking, run.start.source, beside=beside),
        frames=pictures.embed(run.folder, (each.path for each in cited), _EVIDENCE_BYTES),
        pictures=pictures.embed(run.folder / "pictures", (each.picture for each in sent), _STEP_BYTES),
        timeline=timeline,
        bars=timeline.bars(seen, {p.frames[0].position for p in sent if len(p.frames) == 1}),
        searches=list(run.every(Search)),
        story=list(steps.story(run)),
    )


def save(run_folder: Path, path: str | Path) -> Path:
    """Whole or not at all. Returns the absolute path."""
    path = Path(path).absolute()
    page = render(run_folder, path.parent)
    with writing(path, _SUFFIXES, ()) as temporary:
        temporary.write_bytes(page.encode())
    return path


def check_target(path: str | Path) -> None:
    """Raises what `save` would, so that a mistyped name is found before the run is paid for."""
    try:
        with writing(Path(path).absolute(), _SUFFIXES, ()):
            raise _Writable
    except _Writable:
        pass


def notebook(answer: Answer) -> str:
    """A fragment with the answer and its strongest evidence, in the notebook's own colours."""
    return _rendered("notebook", answer=answer, thumbnail=pictures.thumbnail)


class _Writable(Exception):
    """Leaves `writing` before it replaces anything."""


def _rendered(name: str, **values: object) -> str:
    page = _templates().get_template(f"{name}.html").render(values)
    return page.encode(errors="replace").decode()  # a file's name need not be Unicode


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"describe": describe, "blocks": steps.blocks, "slot": 100 / SLOTS}
    templates.filters |= {
        "time": format_time,
        "file_name": file_name,
        "covered": spans.length,
        "number": "{:,}".format,
        "json": partial(json.dumps, ensure_ascii=False),
        "counted": lambda number, noun: f"{number:,} {noun}{'s' * (number != 1)}",
        "dollars": lambda cost: "unknown" if cost is None else f"${cost:.4f}" if cost else "$0",
    }
    return templates
