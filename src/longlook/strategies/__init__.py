"""A strategy is one async function of a `Run` and its settings, found through an entry point."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import Any, ClassVar, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from longlook import events
from longlook.errors import InputError
from longlook.run import Budget, Run, Verdict
from longlook.settings import first_problem


class StrategySettings(BaseModel):
    """What `--strategy NAME:key=value,...` can set. Each strategy has its own subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    SMALL: ClassVar[dict[str, Any]] = {}
    """Defaults for a small model, which is slow and soon overwhelmed. What the user set still wins."""

    def budget(self, small_model: bool) -> Budget:
        """What a run may spend where the user sets no limit."""
        return Budget(frames=32, tokens=200_000)

    def searches(self, seconds: float) -> bool:
        """Whether a video of this length gets indexed, so that the user should hear how long that takes."""
        return False

    def over(self, defaults: dict[str, Any]) -> Self:
        """With other defaults. What the user set still wins."""
        return self.model_copy(update={k: v for k, v in defaults.items() if k not in self.model_fields_set})


@dataclass(frozen=True)
class Strategy:
    spelling: str
    """As the user typed it."""
    function: Callable[[Run, Any], Awaitable[Verdict]]
    settings: StrategySettings

    def budget(self, small_model: bool, **limits: Any) -> Budget:
        """The user's `limits` over the strategy's own. Those that are None were not given."""
        own = self.settings.over(self.settings.SMALL if small_model else {}).budget(small_model)
        return replace(own, **{name: limit for name, limit in limits.items() if limit is not None})

    def __call__(self, run: Run) -> Awaitable[Verdict]:
        defaults, chosen = self.settings.SMALL if run.model.small else {}, self.settings.model_fields_set
        if listed := ",".join(f"{key}={value}" for key, value in defaults.items() if key not in chosen):
            name = self.spelling.partition(":")[0].strip()
            events.notice(f"The model is small, so the strategy is cut down to {name}:{listed}")
        return self.function(run, self.settings.over(defaults))


def load_strategy(spelling: str) -> Strategy:
    """From `scout`, or `atlas:depth=1,workers=3`."""
    name, _, listed = (part.strip() for part in spelling.partition(":"))
    known = entry_points(group="longlook.strategies")
    if name not in known.names:
        raise InputError(f"There is no strategy {name!r}. Use one of {', '.join(sorted(known.names))}.")
    function = known[name].load()
    form = get_type_hints(function).get("settings")
    if form is None:
        raise InputError(
            f"The strategy {name!r} has no typed `settings`. Write `async def {function.__name__}(run: Run, "
            "settings: Settings)`, where Settings is a StrategySettings."
        )
    pairs = (pair.partition("=") for pair in listed.split(",") if pair.strip())
    try:
        return Strategy(spelling, function, form(**{key.strip(): value.strip() for key, _, value in pairs}))
    except ValidationError as error:
        raise InputError(
            f"Bad setting for {name}, {first_problem(error)}. Write {name}:KEY=VALUE,... with keys from: "
            f"{', '.join(form.model_fields) or 'none'}."
        ) from None
