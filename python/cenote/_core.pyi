"""The library. Only these two names are public; the package around it types the rest."""

from typing import Any

class Error(ValueError): ...

version: str

def __getattr__(name: str) -> Any: ...
