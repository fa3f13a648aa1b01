"""Numbers and names, as a reader wants them."""

import math
from collections.abc import Sequence

CRITERION_NAMES = {
    "cp": "Cp",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "adjusted_r2": "adj. R²",
    "p": "F tests",
}


def number(value: float, digits: int = 4) -> str:
    """At least `digits` significant digits, with an exponent only for the very large or small."""
    if math.isnan(value):
        return "–"
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    if not 1e-4 <= abs(value) < 1e10:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def fixed(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}" if abs(value) < 1e9 else number(value)


def probability(log10_p: float, digits: int = 2) -> str:
    """From its logarithm, so that 1e-1500 is shown as that and not as 0."""
    if math.isnan(log10_p) or math.isinf(log10_p):
        return number(10**log10_p)
    if log10_p > -3:
        return number(10**log10_p, digits)
    exponent = math.floor(log10_p + 0.0022)  # 9.95 rounds up to the next power
    return f"{10 ** (log10_p - exponent):.1f}e{exponent:03d}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 or share == 0 else f"{share:.1%}"


def names(terms: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(terms[:most]) or "(none)"
    return shown if len(terms) <= most else f"{shown} and {len(terms) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Escape control characters, which could otherwise drive a terminal."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )
