"""Spells keywords as the command line does, so that the library checks them by its own declarations."""

import numbers
import os
from collections.abc import Iterable, Mapping

import numpy as np

from ._errors import Error

Path = str | os.PathLike[str]


def path_of(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise Error(f"the path is a {type(value).__name__}; give a string or a pathlib.Path")
    return os.fsdecode(value)


def number_of(value: object, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise Error(f"{name} is {value!r}; give a number")
    return float(value)


def spelt(keywords: Mapping[str, object]) -> dict[str, str]:
    """Those that are None are left out."""
    texts = {name.replace("_", "-"): _text(value, name) for name, value in keywords.items() if value is not None}
    if "size" in texts:
        texts["size"] = texts["size"].replace(",", "x")
    if texts.get("ground") == "on":
        texts["ground"] = ""
    elif texts.get("ground") == "off":
        del texts["ground"]
    return texts


def _text(value: object, name: str) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        return ",".join(_text(item, name) for item in value)
    raise Error(f"{name} is a {type(value).__name__}; give a word, a number or a list")
