"""Which regions wait for a worker, and which have had one."""

from collections.abc import Sequence

from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.memory import Memory


class Frontier:
    def __init__(self, memory: Memory) -> None:
        self.given: list[Region] = []
        self.abandoned: list[Region] = []
        """Given out twice, and both workers failed."""
        self._memory = memory
        self._queue: list[Region] = []
        self._reopened: set[Region] = set()

    @property
    def waiting(self) -> list[Region]:
        return [region for region in dict.fromkeys(self._queue) if self.is_open(region)]

    def is_open(self, region: Region) -> bool:
        """Virtual loss: a claim closes a region at once. Only a much finer look may go there again."""
        as_fine = [given for given in self.given if given.length <= 2 * region.length]
        return not region.is_mostly_in([*as_fine, *self._memory.dead])

    def add(self, regions: Sequence[Region], *, first: bool = False) -> None:
        self._queue = [*regions, *self._queue] if first else [*self._queue, *regions]

    def claim(self) -> Region | None:
        while self._queue:
            if self.is_open(region := self._queue.pop(0)):
                self.given.append(region)
                return region
        return None

    def give_back(self, region: Region) -> None:
        """After its worker failed. It gets one more."""
        if region in self._reopened:
            self.abandoned.append(region)
        else:
            self._reopened.add(region)
            self.given.remove(region)
            self.add([region], first=True)
