"""A strategy is one async function of a `Run` and its settings, found through an entry point."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from longlook.errors import InputError
from longlook.run import Budget, Run, Verdict
from longlook.settings import first_problem


class StrategySettings(BaseModel):
    """What `--strategy NAME:key=value,...` can set. Each strategy has its own subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def budget(self, small_model: bool) -> Budget:
        """What a run may spend where the user sets no limit."""
        return Budget(frames=32, tokens=200_000)


@dataclass(frozen=True)
class Strategy:
    function: Callable[[Run, Any], Awaitable[Verdict]]
    settings: StrategySettings

    def __call__(self, run: Run) -> Awaitable[Verdict]:
        return self.function(run, self.settings)


def load_strategy(spelling: str) -> Strategy:
    """From `scout`, or `atlas:depth=1,workers=3`."""
    name, _, listed = (part.strip() for part in spelling.partition(":"))
    known = entry_points(group="longlook.strategies")
    if name not in known.names:
        raise InputError(f"There is no strategy {name!r}. Use one of {', '.join(sorted(known.names))}.")
    function = known[name].load()
    form = get_type_hints(function)["settings"]
    pairs = (pair.partition("=") for pair in listed.split(",") if pair.strip())
    try:
        return Strategy(function, form(**{key.strip(): value.strip() for key, _, value in pairs}))
    except ValidationError as error:
        raise InputError(
            f"Bad setting for {name}, {first_problem(error)}. Write {name}:KEY=VALUE,... with keys from: "
            f"{', '.join(form.model_fields) or 'none'}."
        ) from None
