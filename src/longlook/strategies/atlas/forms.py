"""The Master's replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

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
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a count is an answer too
    reasoning: str
    answer: str | None = None
    evidence: list[Label] = []
    confidence: float = Field(ge=0, le=1)
    action: Literal["FINAL_DECISION", "CONTINUE"]
    explore: list[int | Range] = []
    erase: list[Label] = []


class Decision(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    reasoning: str
    evidence: list[Label] = []
    answer: str | None = None
    choice: int | None = None
