"""Accuracy against tokens."""

from pathlib import Path

from longlook import events, extras
from longlook.cache import replacing
from longlook.evaluation.scoring.summary import Summary


def save_plot(summary: Summary, path: Path) -> None:
    points = {name: row for name, row in summary.items() if row["accuracy"] is not None and row["tokens"]}
    path.unlink(missing_ok=True)  # it would show an earlier run
    if not points:
        return
    if not extras.is_installed("eval"):
        events.notice("For a plot, add the `eval` extra and run this again. No question is asked twice.")
        return
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(7.5, 4.2), dpi=120, layout="constrained")
    tokens = [row["tokens"] for row in points.values()]
    axes = figure.add_subplot(xscale="log", xlim=(min(tokens) / 3, max(tokens) * 3), ylim=(-3, 103))
    for number, (name, row) in enumerate(points.items()):
        share, (low, high) = row["accuracy"], row["interval"]
        axes.errorbar(
            row["tokens"],
            100 * share,
            [[100 * (share - low)], [100 * (high - share)]],
            fmt="osD^vP*"[number % 7],
            capsize=3,
            elinewidth=1,
            label=f"{name} (n={row['scored']})".replace("$", r"\$"),
        )
    axes.set(xlabel="Tokens for one question", ylabel="Accuracy, % (bars: 95% interval)")
    narrow = max(tokens) < 10 * min(tokens)
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5) if narrow else (1,)), minor_formatter=NullFormatter()
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    with replacing(path) as partial:
        figure.savefig(partial)
