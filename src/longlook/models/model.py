"""The interface that embedded and hosted models share."""

from typing import Protocol

from longlook.errors import LonglookError
from longlook.models.limits import Limits
from longlook.models.messages import Reply, Request, Spend


class Model(Protocol):
    name: str
    """As the user would type it after --model."""
    limits: Limits
    small: bool
    """Too weak to plan or to read a sheet, so strategies keep to fixed routines and few frames."""
    priced: bool
    """Whether `cost_usd` is known. It is for embedded models, which cost nothing."""

    def worst_case(self, request: Request) -> Spend:
        """The most that one `reply` to this request can spend."""
        ...

    async def reply(self, request: Request) -> Reply:
        """One attempt. `Run` retries, because every attempt has to fit the budget."""
        ...


class ModelError(LonglookError):
    """The model cannot answer, and trying again will not help."""

    def __init__(self, message: str, *, spend: Spend | None = None) -> None:
        super().__init__(message)
        self.spend = spend
        """What the attempt cost. None means unknown, so its worst case is charged."""


class PassingError(ModelError):
    """The attempt failed in a way that another may not."""

    def __init__(self, message: str, *, spend: Spend | None = None, wait: float | None = None) -> None:
        super().__init__(message, spend=spend)
        self.wait = wait
        """Seconds that the server asked us to wait."""
