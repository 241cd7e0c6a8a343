"""Keyword arguments, held to the limits of the command line's flags."""

import math
import numbers
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypedDict

from cenote._core import BindOptions, Error, FitOptions, rewrite_names

Bindings = Mapping[str, str | Sequence[str]]
Constants = Mapping[str, float]

MOST_DRAWS = 1_000_000
_SEEDS = (0, 2**64 - 1)
_OF_A_TABLE = ("join", "on", "drop_missing", "fill_missing", "categorical", "separator", "decimal")
_WHOLE_RANGES = {
    "chains": (1, 512),
    "draws": (1, MOST_DRAWS),
    "warmup": (0, MOST_DRAWS),
    "max_depth": (1, 30),
    "threads": (1, 1024),
    "seed": _SEEDS,
}


class Sampling(TypedDict, total=False):
    """The flags of `cenote fit` that say how to sample."""

    chains: int
    draws: int
    warmup: int
    target_accept: float
    max_depth: int
    threads: int
    seed: int


def whole(name: str, value: Any, least: int, most: int) -> int:
    is_real: bool = isinstance(value, numbers.Real)
    if not (is_real and least <= value <= most and value % 1 == 0):
        raise Error(
            f"error: {name} cannot be {value!r}; it is a whole number from {least} to {most}"
        )
    return int(value)


def number(name: str, value: Any, above: float = 0, below: float = math.inf) -> float:
    """As on the command line, text such as `2%` or `1/8` is one too."""
    try:
        if isinstance(value, str):
            result = float(Fraction(value.removesuffix("%")) / (100 if value.endswith("%") else 1))
        else:
            result = float(value)
    except (ArithmeticError, TypeError, ValueError):
        result = math.nan
    if not above < result < below:
        bounds = {"above": above, "below": below}
        limits = [f"{side} {bound:g}" for side, bound in bounds.items() if math.isfinite(bound)]
        kind = f"a number {' and '.join(limits)}" if limits else "a finite number"
        raise Error(f"error: {name} cannot be {value!r}; it is {kind}")
    return result


def finite(name: str, value: Any) -> float:
    return number(name, value, above=-math.inf)


def finite_values(values: Constants | None) -> dict[str, float]:
    return {str(name): finite(name, value) for name, value in (values or {}).items()}


def seed_of(seed: int | None) -> int:
    """A fresh one for none."""
    return secrets.randbits(32) if seed is None else whole("seed", seed, *_SEEDS)


def several(values: Any) -> list[Any]:
    """One stands for a list of one."""
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def listed(names: str | Sequence[str]) -> list[str]:
    """A frame's columns may be named by numbers."""
    return [str(name) for name in several(names)]


def bind_options(bind: Bindings | None, ignore: str | Sequence[str]) -> BindOptions:
    if not isinstance(bind, Mapping | None):
        raise Error("error: bind is a dict of the model's names and their columns")
    columns = {str(name): "+".join(listed(column)) for name, column in (bind or {}).items()}
    return BindOptions(columns, listed(ignore))


def _disabled_rewrites(no_rewrite: str | Sequence[str]) -> set[str]:
    disabled = set(listed(no_rewrite))
    if unknown := disabled - {"all", *rewrite_names()}:
        raise Error(f"error: there is no rewrite {unknown.pop()!r}; choose from {rewrite_names()}")
    return set(rewrite_names()) if "all" in disabled else disabled


def fit_options(
    sampling: Mapping[str, Any],
    no_rewrite: str | Sequence[str] = (),
    defaults: Callable[[], FitOptions] = FitOptions,
    **more: Any,
) -> FitOptions:
    options = defaults()
    for name, value in sampling.items():
        if name not in Sampling.__annotations__:
            advice = "; it belongs to cenote.Table" if name in _OF_A_TABLE else ""
            raise TypeError(f"there is no argument {name!r}{advice}")
        if value is not None:
            limits = _WHOLE_RANGES.get(name)
            checked = whole(name, value, *limits) if limits else number(name, value, below=1)
            setattr(options.sampler if hasattr(options.sampler, name) else options, name, checked)
    options.no_rewrite = _disabled_rewrites(no_rewrite)
    for name, value in more.items():
        setattr(options, name, value)
    return options
