"""Two looks of one place: what tells them apart, and which of them a third picture shows."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from longlook.index.watch.masks import Mask, bounds, grown, padded, window, worn
from longlook.index.watch.pixels import Pixels, gap, likeness, same_colour, slopes

Kind = Literal["appeared", "vanished", "changed"]
State = Literal["before", "after", "between", "hidden"]

_MOST = 0.8  # of the pixels that differ
_LOCAL_LIGHT = 1.25  # any more would let a grey coat pass for the ground
_FAINT = 2  # times what is just visible
_SHARP = 0.06  # a step from one pixel to the next


class Contrast:
    """All pictures must be of one size, and lit alike on the whole."""

    def __init__(self, before: Pixels, after: Pixels, mask: Mask) -> None:
        self._window = window(padded(bounds(mask), 0.3, 4 / min(mask.shape)), mask.shape)
        self._before, self._after = before[:, *self._window], after[:, *self._window]
        self._mask = mask[self._window]
        self.area = int(mask.sum())
        self._around = ~grown(self._mask)
        self._gap = gap(self._before, self._after)[self._mask]
        self._tolerance = 0.4 + 0.2 * self._gap

    def read(self, picture: Pixels, most: float = _MOST) -> State:
        """A blend or a patchwork of the two looks, as when a shadow is halfway across, is `between`."""
        seen = picture[:, *self._window]
        lights = [seen, seen * self._local_gain(seen)]
        looks: dict[State, Pixels] = {"before": self._before, "after": self._after}
        shares = {state: max(self._share(lit, look) for lit in lights) for state, look in looks.items()}
        best = max(shares, key=shares.__getitem__)
        if shares[best] >= most:
            return best
        step = self._after - self._before
        along = ((seen - self._before) * step).sum(axis=0) / ((step**2).sum(axis=0) + 1)
        return "between" if self._share(seen, self._before + along.clip(0, 1) * step) >= _MOST else "hidden"

    @property
    def strength(self) -> float:
        return float(np.sqrt(self._gap.clip(max=5).sum()))

    @property
    def is_faint(self) -> bool:
        return bool(np.median(self._gap) < _FAINT)

    @property
    def kind(self) -> Kind:
        """A thing has an outline, which the ground behind it lacks."""
        outline = grown(self._mask) & ~worn(self._mask)
        before, after = (np.abs(slopes(look))[:, outline].mean() for look in (self._before, self._after))
        return "appeared" if after > 1.3 * before else "vanished" if before > 1.3 * after else "changed"

    def tells_apart(self, one: Pixels, other: Pixels) -> bool:
        """Whether two pictures differ there by at least half as much as the two looks do."""
        apart = gap(one[:, *self._window], other[:, *self._window])[self._mask]
        return bool(np.median(apart) > np.median(self._gap) / 2)

    def is_light(self, meanwhile: Iterable[State] = ()) -> bool:
        """Light keeps a surface's colour. It also has soft edges, or keeps the grain, or creeps."""
        if same_colour(self._before, self._after)[self._mask].mean() < 0.5:
            return False
        before, after, inside = slopes(self._before), slopes(self._after), worn(self._mask, 2)
        is_soft = np.quantile(np.abs(after - before).max(axis=0)[grown(self._mask)], 0.95) < _SHARP
        keeps_grain = inside.sum() > 20 and likeness(before[:, inside], after[:, inside]) > 0.7
        if is_soft or keeps_grain:
            return True
        states = list(meanwhile)
        return states.count("between") > len(states) / 4

    def _share(self, seen: Pixels, look: Pixels) -> float:
        return float((gap(seen, look)[self._mask] < self._tolerance).mean())

    def _local_gain(self, seen: Pixels) -> float:
        ratios = ((self._before.sum(axis=0) + 1) / (seen.sum(axis=0) + 1))[self._around]
        return float(np.median(ratios).clip(1 / _LOCAL_LIGHT, _LOCAL_LIGHT)) if ratios.size else 1
