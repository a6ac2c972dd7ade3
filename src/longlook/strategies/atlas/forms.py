"""The Master's replies."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from longlook.strategies.atlas.actions import Seconds

Label = Annotated[str, BeforeValidator(lambda label: str(label).strip("[]# ").upper())]


class Plan(BaseModel):
    task: str
    mode: str


class Pick(BaseModel):
    r: str = ""
    id: int


class Probe(BaseModel):
    top: list[Pick] = Field(min_length=1)


class Range(BaseModel):
    start: Seconds
    end: Seconds


class Review(BaseModel):
    reasoning: str
    answer: str | None = None
    evidence: list[Label] = []
    confidence: float = Field(ge=0, le=1)
    action: Literal["FINAL_DECISION", "CONTINUE"]
    explore: list[int | Range] = []
    erase: list[Label] = []


class Decision(BaseModel):
    reasoning: str
    evidence: list[Label] = []
    answer: str | None = None
    choice: int | None = None


def narrowed(schema: Any, **allowed: Sequence[float]) -> Any:
    """A schema whose named fields take only the listed values. A small model cannot copy them itself."""
    if not isinstance(schema, dict):
        return schema
    result = {key: narrowed(value, **allowed) for key, value in schema.items()}
    for name, field in result.get("properties", {}).items():
        if allowed.get(name):
            field.get("items", field)["enum"] = list(allowed[name])
    return result
