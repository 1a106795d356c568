"""Giving a class the name under which users import it."""

from typing import Any


class _ModuleName(str):
    """A public module's name that, as a key of ``sys.modules``, finds a private one.

    pickle and skops write a class's ``__module__`` into files, so it must read as the
    public name. ``inspect`` looks it up to find the source, which is elsewhere.
    """

    defining: str

    def __hash__(self) -> int:
        return hash(self.defining)

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.defining)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def publish(module: str, *classes: type) -> None:
    """Make stored objects name ``module``, so that private modules are free to move."""
    for cls in classes:
        name, first_line = _ModuleName(module), vars(cls).get("__firstlineno__")
        name.defining = cls.__module__
        cls.__module__ = name
        if first_line:  # Python 3.13 forgets it when the module changes
            cls.__firstlineno__ = first_line  # type: ignore[attr-defined]
