"""A summary as Markdown tables, aligned so that they also read well in a terminal."""

import re
from collections.abc import Sequence
from typing import Any

from longlook.evaluation.scoring.summary import Summary

_OWN_FIGURES = ("m_avg", "knowledge_gain", "recall_at_0.3", "recall_at_0.5", "recall_at_0.7", "mean_iou")


def overview(summary: Summary) -> str:
    base = next((name for name in summary if name.partition(":")[0] == "uniform"), next(iter(summary)))
    scores = {
        name: {
            "Questions": str(figures["questions"]),
            "Accuracy % (95%)": _ranged(figures["accuracy"], figures["interval"]),
            f"Against {base}": _against(figures["against"].get(base)),
            **{key: _percent(figures.get(key)) for key in _OWN_FIGURES},
            "Evidence in span %": _percent(figures["evidence_in_span"]),
            "Unanswered": _listed({k: n for k, n in figures["statuses"].items() if k != "answered"}),
            "Unjudged": str(figures["graded_by"].get("unjudged", "")),
        }
        for name, figures in summary.items()
    }
    costs = {
        name: {
            "Frames": _number(figures["frames"], 1),
            "Calls": _number(figures["model_calls"], 1),
            "Tokens": _number(figures["tokens"]),
            "Cached": _number(figures["cached_tokens"]),
            "Peak": _number(figures["peak_tokens"]),
            "USD": _number(figures["cost_usd"] or None, 4),
            "Seconds": _number(figures["seconds"], 1),
            "Patterns": _listed(figures["patterns"]),
        }
        for name, figures in summary.items()
    }
    return f"{_table('Strategy', scores)}\n\n{_table('For one question', costs)}"


def categories(summary: Summary) -> list[str]:
    return [
        _table(
            by,
            {
                name: {"Questions": str(score["questions"])}
                | {
                    key: _percent(figures["categories"][by][name]["accuracy"])
                    for key, figures in summary.items()
                }
                for name, score in parts.items()
            },
        )
        for by, parts in next(iter(summary.values()))["categories"].items()
    ]


def _table(corner: str, rows: dict[str, dict[str, str]]) -> str:
    """Columns with nothing in them are left out."""
    columns = [name for name in next(iter(rows.values())) if any(row[name] for row in rows.values())]
    cells = [
        [corner, *columns],
        *([name, *(row[column] for column in columns)] for name, row in rows.items()),
    ]
    header, *body = [[_as_text(cell) for cell in row] for row in cells]
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    return "\n".join(
        f"| {' | '.join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))} |"
        for row in (header, ["-" * width for width in widths], *body)
    )


def _as_text(cell: str) -> str:
    return re.sub(r"[\\|<>\[\]`*&~$]|(?<!\w)_", r"\\\g<0>", " ".join(cell.split()))


def _against(paired: dict[str, Any] | None) -> str:
    return f"{_ranged(paired['difference'], paired['interval'], '+')}, p={paired['p']:.2g}" if paired else ""


def _ranged(share: float | None, interval: Sequence[float], sign: str = "") -> str:
    if share is None:
        return ""
    return f"{100 * share:{sign}.1f} ({100 * interval[0]:{sign}.0f} to {100 * interval[1]:{sign}.0f})"


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals}f}"


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
