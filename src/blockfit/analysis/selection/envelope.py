"""The least of a growing set of lines over a range of alpha, in exact arithmetic."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple


class Line(NamedTuple):
    """alpha * negative + (1 - alpha) * positive. source: whatever has this cost.

    Whole numbers are many times quicker than fractions.
    """

    negative: int | Fraction
    positive: int | Fraction
    source: Any = None

    def at(self, alpha: Fraction) -> Fraction:
        return self.positive + alpha * (self.negative - self.positive)

    def excess(self, other: "Line", alpha: Fraction) -> int | Fraction:
        """By how much it lies above the other at alpha, times alpha's denominator."""
        rise = self.positive - other.positive
        return rise * alpha.denominator + alpha.numerator * (self.negative - other.negative - rise)

    def crossing(self, other: "Line") -> Fraction:
        rise = other.positive - self.positive
        return Fraction(rise, self.negative - other.negative + rise)


class Envelope:
    """lines[i] is the least from knots[i] to knots[i + 1]. Of equal lines the first stays."""

    def __init__(self, low: Fraction, high: Fraction) -> None:
        self.lines: list[Line] = []
        self.knots = [low, high]

    def around(self, alpha: Fraction) -> list[Line]:
        """The least line at alpha, or both at a knot. Beyond the range, that of the nearer end."""
        after = bisect_left(self.knots, alpha, 1, len(self.knots) - 1)
        return self.lines[after - 1 : after + (self.knots[after] == alpha)]

    def add(self, line: Line) -> list[Fraction]:
        """The two ends of the stretch that the line takes over; none if it is nowhere least."""
        lines, knots = self.lines, self.knots
        if not lines:
            lines.append(line)
            return list(knots)
        # It dips furthest below the others where their falling slopes pass its own.
        first = last = bisect_left(lines, _fall(line), key=_fall)
        if line.excess(lines[max(first - 1, 0)], knots[first]) >= 0:
            return []
        while first and line.excess(lines[first - 1], knots[first - 1]) <= 0:
            first -= 1
        while last < len(lines) and line.excess(lines[last], knots[last + 1]) <= 0:
            last += 1
        ends = [
            line.crossing(lines[first - 1]) if first else knots[0],
            line.crossing(lines[last]) if last < len(lines) else knots[-1],
        ]
        lines[first:last], knots[first : last + 1] = [line], ends
        return ends


def concave_floor(bounds: Mapping[Fraction, Fraction]) -> Callable[[Fraction], Fraction]:
    """A concave function with these lower bounds lies above the chord between any two of them.

    Where no chord passes, the floor is 0.
    """
    hull: list[Fraction] = []

    def chord(left: Fraction, right: Fraction, alpha: Fraction) -> Fraction:
        return (bounds[left] * (right - alpha) + bounds[right] * (alpha - left)) / (right - left)

    for alpha in sorted(bounds):
        while len(hull) > 1 and bounds[hull[-1]] <= chord(hull[-2], alpha, hull[-1]):
            hull.pop()
        hull.append(alpha)

    def floor(alpha: Fraction) -> Fraction:
        if len(hull) < 2 or not hull[0] <= alpha <= hull[-1]:
            return Fraction(0)
        after = bisect_left(hull, alpha, 1)
        return chord(hull[after - 1], hull[after], alpha)

    return floor


def _fall(line: Line) -> int | Fraction:
    return line.positive - line.negative
