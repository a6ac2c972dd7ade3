"""Every setting of training, from a TOML file. The defaults are the paper's, except for the batch sizes."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
)

from longlook.errors import InputError
from longlook.models import Model, open_model, settings_for
from longlook.settings import first_problem, load_settings
from longlook.strategies.zoomer.settings import Settings
from longlook.text import read_text

SHIPPED = Path(__file__).with_name("recipes")
TINY, SCRIPTED = "tiny", "scripted"
_PATHS = ("questions", "test", "videos")


def processes() -> int:
    """How many were launched to train together."""
    return int(os.environ.get("WORLD_SIZE", 1))


def leads() -> bool:
    """Whether this is the one process that writes and speaks."""
    return int(os.environ.get("RANK", 0)) == 0


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Lamps(_Table):
    """How many videos to draw, where the recipe names no questions."""

    train: PositiveInt = 600
    test: PositiveInt = 200


class Collecting(_Table):
    limit: PositiveInt | None = None
    """How many of the questions to play."""
    temperature: float = Field(default=1, ge=0, le=2)
    max_tokens: NonNegativeInt = 20_000_000
    max_cost: float | None = Field(default=None, ge=0)
    """These two are what the expert may spend each time that the command is run."""


class Reward(_Table):
    accuracy: float = 0.9
    format: float = 0.1
    zoom: float = 0.5
    """For a right answer after at least one zoom that was run."""


class Fitting(_Table):
    """Keys that are not named here or below go to TRL's config as they are."""

    model_config = ConfigDict(extra="allow")

    lora: NonNegativeInt = 0
    """The adapters' rank. With 0, the weights themselves are trained."""
    train_vision: bool = False
    batch: PositiveInt = 64
    """Episodes in one update, over all processes."""
    device_batch: PositiveInt = 1
    """Episodes that one process holds at once."""
    save_steps: PositiveInt = 20

    def check_batch(self) -> None:
        if self.batch % (self.device_batch * processes()):
            raise InputError(
                f"A batch of {self.batch} cannot be split among {processes()} process(es) that hold "
                f"{self.device_batch} each. Change batch or device_batch."
            )


class Sft(Fitting):
    learning_rate: float = Field(default=5e-6, gt=0)
    num_train_epochs: float = Field(default=1, gt=0)
    lr_scheduler_type: str = "cosine"
    warmup_steps: float = Field(default=0.1, ge=0)


class Grpo(Fitting):
    train_vision: bool = True
    num_generations: int = Field(default=16, ge=2)
    """Episodes in a group, which all play one question."""
    updates: PositiveInt = 4
    """How many batches are played before the model has learned from any. Clipping needs more than one."""
    resamples: NonNegativeInt = 256
    """The most rounds of replacing groups whose rewards are all equal. 0 turns dynamic sampling off."""
    learning_rate: float = Field(default=1e-6, gt=0)
    lr_scheduler_type: str = "constant"
    num_train_epochs: float = Field(default=1, gt=0)
    epsilon: float = Field(default=0.2, ge=0)
    epsilon_high: float = Field(default=0.27, ge=0)
    beta: float = Field(default=0.001, ge=0)
    entropy_coef: float = 0.001
    use_vllm: bool | None = None
    """Left out, it is used where it is installed and there is a CUDA GPU."""

    @property
    def episodes(self) -> int:
        """In one round of play."""
        return self.batch * self.updates

    def check_rounds(self, questions: int) -> None:
        self.check_batch()
        if self.episodes % (self.num_generations * processes()):
            raise InputError(
                f"Each of {processes()} process(es) must play whole groups of {self.num_generations}, and "
                f"{self.episodes} episodes do not give that. Change grpo.batch, updates or num_generations."
            )
        if questions < (needed := self.episodes // self.num_generations):
            raise InputError(
                f"A round plays {needed} questions, and there are {questions}. Lower grpo.batch."
            )


class Recipe(_Table):
    model: str | None = None
    """What training starts from: a hub name, a folder, or `tiny` for random weights."""
    tile: int | None = Field(default=None, ge=1)
    """Shrinks the square in which SmolVLM sees each picture."""
    expert: str = SCRIPTED
    base_url: str | None = None
    """The expert's server."""
    judge: str | None = None
    """Marks open answers. Without one, they must have the reference's very words."""
    questions: Path | None = None
    test: Path | None = None
    benchmark: str | None = None
    videos: Path | None = None
    """These two say how to read the questions, as for `eval`."""
    seed: NonNegativeInt = 0

    cold_start: bool = True
    reflection: bool = True
    rl: bool = True
    restart: bool = True
    """Fine-tuning on the mix with reflections starts from `model` again, and not from the student."""

    lamps: Lamps | None = None
    zoomer: Settings = Settings()
    reward: Reward = Reward()
    collect: Collecting = Collecting()
    reflect: Collecting = Collecting()
    sft: Sft = Sft()
    grpo: Grpo = Grpo()

    @field_validator("zoomer")
    @classmethod
    def _from_pixels_alone(cls, settings: Settings) -> Settings:
        if settings.index or settings.subtitles:
            raise ValueError("index and subtitles are for asking, and training has neither")
        return settings

    def open_model(self, name: str) -> Model:
        """A plain name is a folder, or else a model on the expert's server."""
        beside = load_settings(model=self.expert, base_url=self.base_url) if self.base_url else None
        return open_model(settings_for(f"local:{name}" if Path(name).is_dir() else name, beside))

    def open_judge(self) -> Model | None:
        return self.open_model(self.judge) if self.judge else None


def load_recipe(name: str | Path | None = None, changes: Sequence[str] = (), **flags: Any) -> Recipe:
    """A shipped recipe or a file, or else the defaults. Each change is like `grpo.beta=0`.

    `flags` come last. Those that are None were not given.
    """
    values = _read(locate(name)) if name else {}
    for change in changes:
        key, equals, text = (part.strip() for part in change.partition("="))
        *tables, last = key.split(".")
        table = values
        for part in tables:
            table = table.setdefault(part, {}) if isinstance(table, dict) else None
        if not equals or not isinstance(table, dict):
            raise InputError(f"Cannot set {change!r}. Write KEY=VALUE, such as --set grpo.beta=0.")
        table[last] = _value(text)
    try:
        return Recipe(**_merged(values, flags))
    except ValidationError as error:
        raise InputError(f"Bad setting {first_problem(error)}. Correct the recipe or --set.") from None


def locate(name: str | Path) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    if not (path := shipped.get(str(name), Path(name))).is_file():
        raise InputError(f"There is no recipe {name}. Give a TOML file, or {', '.join(sorted(shipped))}.")
    return path


def _merged(values: Any, flags: dict[str, Any]) -> Any:
    if not isinstance(values, dict):  # the recipe has a value where a table belongs, which `Recipe` reports
        return values
    merged = dict(values)
    for name, flag in flags.items():
        if flag is not None:
            merged[name] = _merged(values.get(name, {}), flag) if isinstance(flag, dict) else flag
    return merged


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not readable TOML: {error}. Correct it.") from None
    if not values:
        raise InputError(f"{path} holds no settings. `longlook train recipe cpu` prints one to start from.")
    return _with_paths_from(path.parent, values)


def _with_paths_from(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    for key in _PATHS:
        if isinstance(values.get(key), str):
            values[key] = folder / values[key]
    model = values.get("model")
    if isinstance(model, str) and model != TINY and (folder / model / "config.json").is_file():
        values["model"] = str(folder / model)
    zoomer = values.get("zoomer")
    if isinstance(zoomer, dict) and isinstance(prompts := zoomer.get("prompts"), str):
        # A copy of a shipped recipe still finds the shipped prompts.
        shipped = (SHIPPED / prompts).exists() and not (folder / prompts).exists()
        zoomer["prompts"] = (SHIPPED if shipped else folder) / prompts
    return values


def _value(text: str) -> Any:
    """As TOML would read it, but a string needs no quotes."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return text
