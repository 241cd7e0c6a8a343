"""From keyword arguments to what the library takes. It has their limits and their defaults."""

import numbers
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from cenote._core import BindOptions, Error, FitOptions, defaults, parse_option, table_options

Bindings = Mapping[str, str | Sequence[str]]
Constants = Mapping[str, float]


def _as_typed(value: Any) -> Any:
    """As a signature shows it: 1 for 1.0, and a tuple for a list."""
    if isinstance(value, list):
        return tuple(map(_as_typed, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


DEFAULT = {name: _as_typed(value) for name, value in defaults.items()}


class Sampling(TypedDict, total=False):
    """The keyword arguments that say how to sample."""

    method: Literal["nuts", "variational"]
    chains: int
    draws: int
    warmup: int
    target_accept: float
    max_depth: int
    threads: int
    seed: int


def as_text(value: Any) -> str:
    """A number with every digit. Text stays, since the library reads `2%` and `1/8`."""
    if isinstance(value, str | numbers.Integral):
        return value if isinstance(value, str) else str(int(value))
    try:
        return repr(float(value)).removesuffix(".0")
    except (ArithmeticError, TypeError, ValueError):
        return repr(value)


def checked(option: str, value: Any, name: str | None = None) -> Any:
    """The value of one of the library's numeric options. A message calls it `name`, if given."""
    result, keyword, takes = parse_option(option, as_text(value))
    can_be_whole = isinstance(value, str | numbers.Real) and not isinstance(value, bool)
    if result is None or (isinstance(result, int) and not can_be_whole):
        raise Error(f"error: {name or keyword} cannot be {value!r}; it is {takes}")
    return result


def finite(name: str, value: Any) -> float:
    return float(checked("set", value, name))


def finite_values(values: Constants | None) -> dict[str, float]:
    return {str(name): finite(name, value) for name, value in (values or {}).items()}


def seed_of(seed: int | None) -> int:
    """A fresh one for none."""
    return secrets.randbits(32) if seed is None else int(checked("seed", seed))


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


def fit_options(
    sampling: Mapping[str, Any],
    no_rewrite: str | Sequence[str] = (),
    start: Callable[[], FitOptions] = FitOptions,
    **more: Any,
) -> FitOptions:
    options = start()
    for name, value in sampling.items():
        if name not in Sampling.__annotations__:
            advice = "; it belongs to cenote.Table" if name in table_options else ""
            raise TypeError(f"there is no argument {name!r}{advice}")
        if name == "method" and value is not None:
            options.set_method(str(value))
        elif value is not None:
            holder = options.sampler if hasattr(options.sampler, name) else options
            setattr(holder, name, checked(name, value))
    options.no_rewrite = set(listed(no_rewrite))
    for name, value in more.items():
        setattr(options, name, value)
    return options
