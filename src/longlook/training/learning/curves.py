"""A stage's progress as it runs, and its curves as a table and a picture."""

import csv
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from longlook import events
from longlook.cache import replacing

_PLOTTED = {
    "sft": {"loss": "Loss", "mean_token_accuracy": "Tokens predicted"},
    "grpo": {"played/reward": "Reward", "played/accuracy": "Accuracy", "played/zooms": "Zooms per episode"},
}


class Curves(TrainerCallback):
    def __init__(self, folder: Path, stage: str) -> None:
        self._folder, self._stage = folder, stage

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if state.is_world_process_zero:
            events.progress(f"Training {self._folder.name}", state.global_step, state.max_steps)

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if state.is_world_process_zero and (rows := [row for row in state.log_history if "loss" in row]):
            self._tabulate(rows)
            self._plot(rows)

    def _tabulate(self, rows: list[dict[str, float]]) -> None:
        with replacing(self._folder / "curves.csv") as partial, partial.open("w", newline="") as file:
            table = csv.DictWriter(
                file, list(dict.fromkeys(["step", *(name for row in rows for name in row)]))
            )
            table.writeheader()
            table.writerows(rows)

    def _plot(self, rows: list[dict[str, float]]) -> None:
        plotted = _PLOTTED[self._stage]
        figure = Figure(figsize=(3.6 * len(plotted), 3), dpi=110, layout="constrained")
        for axes, (name, title) in zip(figure.subplots(1, len(plotted)), plotted.items(), strict=True):
            logged = [row for row in rows if row.get(name) is not None]
            axes.plot([row["step"] for row in logged], [row[name] for row in logged], ".-", lw=1, ms=3)
            axes.set(title=title, xlabel="Update")
            axes.grid(alpha=0.25)
        with replacing(self._folder / "curves.png") as partial:
            figure.savefig(partial)
