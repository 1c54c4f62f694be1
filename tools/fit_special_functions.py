"""Prints backend/codegen/special_coefficients.h, for clang-format to lay out. It needs mpmath.

Each polynomial, or ratio of two, matches its function at Chebyshev nodes. Its degree is the least
whose error is below its tolerance.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from mpmath import mp

Real: TypeAlias = Any

mp.dps = 100
STIRLING_FROM = 8
WAVES_FROM = 1.5

HEADER = f"""// Written by tools/fit_special_functions.py. Lowest coefficients come first.

#ifndef YOLK_BACKEND_CODEGEN_SPECIAL_COEFFICIENTS_H_
#define YOLK_BACKEND_CODEGEN_SPECIAL_COEFFICIENTS_H_

namespace yolk::codegen::fitted {{

// Where the gamma and the Bessel functions take their forms for large arguments.
inline constexpr double kStirlingFrom = {STIRLING_FROM};
inline constexpr double kWavesFrom = {WAVES_FROM};
"""
FOOTER = """}  // namespace yolk::codegen::fitted

#endif  // YOLK_BACKEND_CODEGEN_SPECIAL_COEFFICIENTS_H_"""


@dataclass(frozen=True)
class Fit:
    name: str
    formula: str
    function: Callable[[Real], Real]
    interval: tuple[float, float]
    power: int = 2  # The polynomials are in this power of t.
    damping: int = 0  # Their errors are multiplied by this power of t on the way to a result.
    is_ratio: bool = False
    tolerance: float = 2.0**-56

    def samples(self, count: int) -> list[tuple[Real, Real]]:
        """A polynomial takes the nodes of its variable. A ratio's crowd towards its pole at 0."""
        low, high = map(mp.mpf, self.interval)
        shares = [mp.sinpi(mp.mpf(2 * i + 1) / (4 * count)) ** 2 for i in range(count)]
        if not self.is_ratio:
            shares = [mp.root(share, self.power) for share in shares]
        nodes = [low * (high / low) ** s if low > 0 else low + (high - low) * s for s in shares]
        return [(t, self.function(t)) for t in nodes]

    def interpolate(self, degree: int) -> tuple[list[Real], list[Real]]:
        """The numerator, and a denominator that starts with 1."""
        above, below = range(degree + 1), range(1, degree * self.is_ratio + 1)
        points = [(t**self.power, y) for t, y in self.samples(len(above) + len(below))]
        rows = [[v**i for i in above] + [-y * v**i for i in below] for v, y in points]
        solution = list(mp.lu_solve(rows, [y for _, y in points]))
        return solution[: len(above)], [1, *solution[len(above) :]]

    def error(self, above: list[Real], below: list[Real], t: Real, y: Real) -> Real:
        p, q = (mp.polyval(c[::-1], t**self.power) for c in (above, below))
        return abs((p / q - y) * t**self.damping)

    def declare(self) -> str:
        checks = self.samples(200)
        above, below = next(
            fit
            for fit in map(self.interpolate, itertools.count(1))
            if all(self.error(*fit, *sample) < self.tolerance for sample in checks)
        )
        variable = "t" if self.power == 1 else f"t^{self.power}"
        low, high = self.interval
        lines = [f"// {self.formula}", f"// In {variable}, for t from {low:.3g} to {high:.3g}."]
        arrays = {"Above": above, "Below": below} if self.is_ratio else {"": above}
        for suffix, values in arrays.items():
            numbers = ", ".join(repr(float(value)) for value in values)
            lines.append(f"inline constexpr double k{self.name}{suffix}[] = {{{numbers}}};")
        return "\n".join(lines) + "\n"


def reciprocal_gamma(t: Real) -> Real:
    return (mp.rgamma(1 + t) - 1) / t if abs(t) > mp.sqrt(mp.eps) else +mp.euler


def stirling(t: Real) -> Real:
    x = 1 / t
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def first_kind(order: int, t: Real) -> Real:
    return (mp.besselj(order, t) / (t / 2) ** order - 1) / t**2


def second_kind(order: int, t: Real) -> Real:
    singular = 2 / mp.pi * (mp.besselj(order, t) * mp.log(t) - order / t)
    return (mp.bessely(order, t) - singular) / t**order


def modulus(order: int, t: Real) -> Real:
    return (abs(mp.hankel1(order, 1 / t)) ** 2 / t - 2 / mp.pi) / t**2


def phase(order: int, t: Real) -> Real:
    shift = mp.arg(mp.hankel1(order, 1 / t) / mp.expj(1 / t - (2 * order + 1) * mp.pi / 4))
    return (shift / t - (4 * order**2 - 1) / 8) / t**2


def bessel_fits(n: int) -> list[Fit]:
    near, far = (0, WAVES_FROM), (0, 1 / WAVES_FROM)
    j = ["(J0(t) - 1) / t^2", "(2 J1(t) / t - 1) / t^2"][n]
    y = ["Y0(t) - 2 / pi J0(t) log(t)", "(Y1(t) - 2 / pi (J1(t) log(t) - 1 / t)) / t"][n]
    size = f"(|H{n}(1 / t)|^2 / t - 2 / pi) / t^2, for H = J + i Y"
    angle = f"(arg H{n}(1 / t) - 1 / t + {['pi / 4 + t / 8', '3 pi / 4 - 3 t / 8'][n]}) / t^3"
    return [
        Fit(f"J{n}", j, partial(first_kind, n), near, damping=2),
        Fit(f"Y{n}", y, partial(second_kind, n), near),
        Fit(f"Modulus{n}", size, partial(modulus, n), far, damping=2, is_ratio=True),
        Fit(f"Phase{n}", angle, partial(phase, n), far, damping=2, is_ratio=True),
    ]


FITS = [
    Fit(
        "ShortExp",
        "(exp(t) - 1 - t) / t^2",
        lambda t: mp.hyp1f1(1, 3, t) / 2,
        (-0.0217, 0.0217),  # Half a step of ln(2) / 16.
        power=1,
        damping=2,
        tolerance=2.0**-54,
    ),
    Fit("Sine", "(sin(t) - t) / t^3", lambda t: (mp.sin(t) - t) / t**3, (0, 1.6), damping=2),
    Fit(
        "SinePi",
        "(sin(pi t) / pi - t) / t^3",
        lambda t: (mp.sinpi(t) / mp.pi - t) / t**3,
        (0, 0.5),
        damping=2,
    ),
    Fit("Gamma", "(1 / Gamma(1 + t) - 1) / t", reciprocal_gamma, (-0.5, 0.5), power=1, damping=1),
    Fit(
        "LogGamma",
        "(t - 1) (t - 2) / log(Gamma(t)) - t / 2 - 5 / 4",
        lambda t: (t - 1) * (t - 2) / mp.loggamma(t) - t / 2 - 1.25,
        (0.49, STIRLING_FROM),
        power=1,
        is_ratio=True,
    ),
    Fit(
        "Stirling",
        "What Stirling's formula leaves of log(Gamma(1 / t)), over t",
        stirling,
        (0, 1 / STIRLING_FROM),
        damping=1,
    ),
    *bessel_fits(0),
    *bessel_fits(1),
]

if __name__ == "__main__":
    print(HEADER, *[fit.declare() for fit in FITS], FOOTER, sep="\n")
