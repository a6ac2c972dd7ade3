"""The files that a run leaves beside its results."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from longlook.cache import replacing
from longlook.evaluation.benchmarks import Benchmark
from longlook.evaluation.questions.item import Item
from longlook.evaluation.report import tables
from longlook.evaluation.report.plot import save_plot
from longlook.evaluation.running.store import RESULTS, Store
from longlook.evaluation.scoring.result import Marked
from longlook.evaluation.scoring.summary import Summary, summarise
from longlook.text import never_a_formula


def write_report(
    store: Store,
    items: Sequence[Item],
    strategies: Sequence[str],
    benchmark: Benchmark | None,
    model: str | None,
) -> Summary:
    marked = {name: [(item, store.latest[item.id, name]) for item in items] for name in strategies}
    summary: Summary = {}
    for name, own in marked.items():
        rivals = {other: theirs for other, theirs in marked.items() if other != name}
        summary[name] = {"format": RESULTS.format, "model": model, **summarise(own, rivals)}
        if benchmark:
            summary[name] |= benchmark.figures(own, marked.get("blind", []))
            _write(
                store.folder / f"submission-{_slug(name)}.json",
                json.dumps(benchmark.submission(own), indent=1),
            )
    _write(store.folder / "summary.json", json.dumps(summary, indent=1))
    _write(store.folder / "summary.md", "\n\n".join([tables.overview(summary), *tables.categories(summary)]))
    _write(store.folder / "results.csv", _spreadsheet(marked))
    save_plot(summary, store.folder / "summary.png")
    return summary


def _spreadsheet(marked: Mapping[str, Marked]) -> str:
    text = io.StringIO()
    rows = [
        {
            "id": item.id,
            "strategy": result.strategy,
            "question": item.question,
            "reference": item.answer,
            **result.model_dump(include={"status", "text", "choice", "correct", "seconds", "trace"}),
            **result.paid.model_dump(),
        }
        for own in marked.values()
        for item, result in own
    ]
    csv.writer(text).writerows([rows[0], *(map(never_a_formula, row.values()) for row in rows)])
    return "\ufeff" + text.getvalue().rstrip()  # without the mark, Excel misreads UTF-8


def _slug(strategy: str) -> str:
    """A file name that no other spelling shares."""
    name = re.sub(r"[^\w=,.]", "-", strategy)[:100]
    if name == strategy.replace(":", "-", 1):
        return name
    return f"{name}-{hashlib.sha256(strategy.encode()).hexdigest()[:8]}"


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace", newline="")
