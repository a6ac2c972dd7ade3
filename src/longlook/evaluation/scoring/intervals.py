"""How sure a share is, and a difference between two on the same questions. Intervals are 95%."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(right: int, total: int) -> tuple[float, float]:
    middle = (right + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, round(middle - half, 12)), min(1.0, round(middle + half, 12))


def paired_interval(wins: int, losses: int, total: int) -> tuple[float, float]:
    """Agresti and Min's, which stays honest when the two seldom disagree."""
    count = total + 2
    middle = (wins - losses) / count
    half = _Z * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / count) / count
    return max(-1.0, middle - half), min(1.0, middle + half)


def mcnemar(wins: int, losses: int) -> float:
    """The exact chance of a split this uneven, either way, if neither is better."""
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))
