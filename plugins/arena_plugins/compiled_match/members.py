"""Finds which of an object's methods and attributes compiled code can reach, and so must have."""

import inspect
import struct
from collections.abc import Mapping
from functools import cache
from types import FunctionType
from typing import Any

from arena_plugins.compiled_match import CannotCompileError
from arena_plugins.compiled_match.layout import Field, Layout, header_of
from arena_plugins.jit_cache import digest, names_in


def is_users(function: Any) -> bool:
    """Whether a function is from outside arena, where a script may change its constants."""
    return str(function.__module__).partition(".")[0] not in ("arena", "arena_plugins")


class Members:
    """The methods and attributes of a class that compiled code can reach."""

    def __init__(
        self, cls: type, reached: set[str], methods: Mapping[str, Field], attributes: list[str]
    ) -> None:
        self.reached, self.attributes = frozenset(reached), sorted(attributes)
        self._class_name, self._methods = cls.__name__, dict(sorted(methods.items()))
        self.layout = cache(self._layout)
        self._class = cls
        self._users = {name: field.item for name, field in methods.items() if is_users(field.item)}
        self._version = self._current_version()

    def have_changed(self) -> bool:
        """Whether a user's script has replaced one of the methods, or a constant that it reads."""
        return bool(self._users) and self._current_version() != self._version

    def _current_version(self) -> str:
        # The two differ if `compiled_attributes` replaces the method. Equal ones are hashed once.
        return digest([(used, getattr(self._class, name)) for name, used in self._users.items()])

    def _layout(self, fields: tuple[Field | None, ...]) -> tuple[Layout, struct.Struct]:
        """The layout and header of an object whose attributes are held in these ways."""
        held = {name: field for name, field in zip(self.attributes, fields, strict=True) if field}
        layout = Layout(self._class_name, held | self._methods)
        return layout, header_of(layout)


def members_of(value: Any, names: frozenset[str], replaced: Mapping[str, Any]) -> Members:
    """The members that these names lead to. `replaced` is the object's `compiled_attributes`."""
    functions = [item for item in replaced.items() if type(item[1]) is FunctionType]
    own = tuple(getattr(value, "__dict__", ()))
    key = value.__class__, names, own, tuple(replaced), tuple(functions)
    if (members := _follow(*key)).have_changed():
        _follow.cache_clear()
        members = _follow(*key)
    return members


@cache
def _follow(
    cls: type,
    names: frozenset[str],
    own: tuple[str, ...],
    replaced: tuple[str, ...],
    functions: tuple[tuple[str, FunctionType], ...],
) -> Members:
    """Follows some names through a class's methods, of which `functions` replace some.

    `own` and `replaced` are the names of an object's attributes, and of its `compiled_attributes`.
    """
    reached, waiting, methods, others = set[str](), [*names, *replaced], {}, []
    while waiting:
        if (name := waiting.pop()) in reached:
            continue
        reached.add(name)
        member = inspect.getattr_static(cls, name, None)
        if type(member) is FunctionType:
            if name in own:
                raise CannotCompileError(f"{cls.__name__} replaces its own method {name}")
            method = dict(functions).get(name, member)
            methods[name] = Field("method", method)
            waiting += names_in(method.__code__)
        # A property's value could change during the match, so compiled code must not have a copy.
        elif name in own or name in replaced or not isinstance(member, property | None):
            others.append(name)
    return Members(cls, reached, methods, others)
