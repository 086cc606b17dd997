"""Copies Python objects into the blocks of memory that compiled code reads. See `layout`."""

import ctypes
import random
import struct
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import FunctionType
from typing import Any, Final, NamedTuple

import numpy as np
from numba.extending import is_jitted

from arena_plugins.compiled_match import CannotCompileError, Copies
from arena_plugins.compiled_match.layout import Field, Layout, header_of
from arena_plugins.compiled_match.members import is_users, members_of
from arena_plugins.jit_cache import digest

_NUMBERS: Final[Mapping[type, Field]] = {
    kind: Field("value", name)
    for name, kinds in {
        "bool_": (bool, np.bool_),
        "int64": (int, np.int64),
        "float64": (float, np.float64),
    }.items()
    for kind in kinds
}
_ELEMENTS: Final = {np.dtype(kind): np.dtype(kind).name for kind in "bBhHiIlLfd"} | {
    np.dtype(bool): "bool_"
}
_DRAW: Final = Field("draw")
_GENERATOR_METHODS: Final = frozenset(["random"])
_WORD: Final = struct.Struct("=q")
_HEAP_TYPE: Final = 1 << 9
"""The flag of a class that was defined in Python."""

_capsule_address: Final = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_spare_twisters: Final[list[np.random.MT19937]] = []
"""NumPy takes longer to make one of these than a short match takes to play."""


class Packed(NamedTuple):
    """An object's block of memory."""

    layout: Layout
    block: bytearray
    address: int

    def write(self, **numbers: int) -> None:
        """Sets some int attributes."""
        for name, number in numbers.items():
            _WORD.pack_into(self.block, 8 * self.layout.places[name], number)

    def copy_back(self, target: object) -> None:
        """Gives an object the numbers, tuples and lists that compiled code has left here."""
        words = header_of(self.layout).unpack_from(self.block)
        for name, field, place in _changeable(self.layout):
            if field.kind == "list":
                shape = words[place + 1 : place + 1 + field.size]
                value = np.ndarray(shape, field.item, self.block, words[place]).tolist()
            else:
                value = words[place : place + field.size] if field.size else words[place]
            if value != getattr(target, name, value):
                setattr(target, name, value)


class Packer:
    """Packs an object and those that it refers to, each once, and keeps their memory alive.

    Compiled code changes arrays and NumPy generators in place, and everything else in its copy.
    """

    def __init__(self, *, is_undoable: bool) -> None:
        self._packed: dict[int, Packed | None] = {}
        self._kept: list[object] = []
        self._twisters: dict[random.Random, np.random.MT19937] = {}
        self._undo: list[Callable[[], object]] = []
        self._is_undoable = is_undoable

    def pack(self, value: Any, names: frozenset[str] = frozenset()) -> Packed:
        """Packs the attributes that have these names, and those that methods among them mention.

        An attribute of a kind that compiled code cannot hold is left out.
        """
        if packed := self._packed.get(id(value)):
            return packed
        self._packed[id(value)] = None
        replaced = value.compiled_attributes() if hasattr(value, "compiled_attributes") else {}
        if replaced is None:
            raise CannotCompileError(f"{type(value).__name__} cannot play this match compiled")
        members = members_of(value, names, replaced)

        fields, words, lists = [], [], list[tuple[int, bytes]]()
        for name in members.attributes:
            attribute = replaced[name] if name in replaced else getattr(value, name, None)
            if field := _NUMBERS.get(type(attribute)):
                words.append(attribute)
            elif attribute is not None:
                field = self._add(attribute, members.reached, words, lists)
            fields.append(field)

        layout, header = members.layout(tuple(fields))
        block = bytearray(header.size or 8)
        for place, data in lists:
            words[place] = len(block)
            block += data + bytes(-len(data) % 8)
        try:
            header.pack_into(block, 0, *words)
        except struct.error:
            raise CannotCompileError(f"{type(value).__name__} has an int past 64 bits") from None
        self._kept += value, replaced
        packed = self._packed[id(value)] = Packed(layout, block, _address(block))
        return packed

    def undo(self) -> None:
        """Leaves the packed objects as they were before compiled code ran."""
        for action in self._undo:
            action()

    def close(self) -> None:
        """Frees what later matches can use. No compiled code may run afterwards."""
        _spare_twisters.extend(self._twisters.values())

    def _add(
        self, value: Any, names: frozenset[str], words: list[Any], lists: list[tuple[int, bytes]]
    ) -> Field | None:
        """Appends the words of an attribute that is not a number, and a list's place and data."""
        kind = type(value)
        if kind is Packed:
            words.append(value.address)
            return Field("value", value.layout)
        if kind is list or kind is range:
            if (array := _as_array(value)) is None:
                return None
            lists.append((len(words), array.tobytes()))
            words += 0, *array.shape
            return Field("list", _ELEMENTS[array.dtype], array.ndim, kind is range)
        if kind is np.ndarray or kind is memoryview:
            return self._add_array(np.asarray(value), words)
        if kind is tuple:
            items: list[Any] = []
            fields = {_NUMBERS.get(type(v)) or self._add(v, names, items, []) for v in value}
            field = fields.pop() if len(fields) == 1 else None
            if not field or field.kind != "value" or field.size or field.item == "bool_":
                return None
            words += items or value
            return Field("value", field.item, len(value))
        if kind is Copies:
            original = self.pack(value.original, names)
            self._kept.append(copies := original.block * value.number)
            words += _address(copies), len(original.block), value.number
            return Field("copies", original.layout)
        if callable(value):
            if kind is FunctionType or is_jitted(value):
                return Field("function", value, version=digest(value) if is_users(value) else "")
            return self._add_draw(value, words)
        if kind is np.random.Generator:
            names = _GENERATOR_METHODS
        elif not kind.__flags__ & _HEAP_TYPE or self._packed.get(id(value), True) is None:
            return None  # It is a built-in such as a dict, or it refers back to what holds it.
        packed = self.pack(value, names)
        words.append(packed.address)
        return Field("value", packed.layout)

    def _add_array(self, array: Any, words: list[Any]) -> Field | None:
        if not (array.dtype in _ELEMENTS and array.flags.c_contiguous and array.ndim):
            return None
        if array.flags.writeable and self._is_undoable:
            self._undo.append(partial(np.copyto, array, array.copy()))
        self._kept.append(array)
        words += _address(array), *array.shape
        return Field("array", _ELEMENTS[array.dtype], array.ndim, not array.flags.writeable)

    def _add_draw(self, method: Any, words: list[Any]) -> Field | None:
        """Adds the method `random` of one of Python's or NumPy's generators."""
        if getattr(method, "__name__", "") != "random":
            return None
        owner = getattr(method, "__self__", None)
        bits: Any
        if type(owner) is np.random.Generator:
            bits = owner.bit_generator
            if self._is_undoable:
                self._undo.append(partial(setattr, bits, "state", bits.state))
        elif type(owner) is random.Random:
            bits = self._twister(owner)
        else:
            return None
        words.append(_capsule_address(bits.capsule, b"BitGenerator"))
        return _DRAW

    def _twister(self, generator: random.Random) -> np.random.MT19937:
        """NumPy's Mersenne Twister in the state of Python's, so that it draws the same numbers."""
        if generator not in self._twisters:
            twister: Any = _spare_twisters.pop() if _spare_twisters else np.random.MT19937()
            state = generator.getstate()[1]
            twister.state = {"bit_generator": "MT19937", "state": {"key": state, "pos": state[-1]}}
            self._twisters[generator] = twister
        return self._twisters[generator]


def _as_array(numbers: Any) -> Any:
    """A list or a range as an array, or None if it is empty, ragged or not of numbers."""
    if type(numbers) is range:
        return np.arange(numbers.start, numbers.stop, numbers.step)
    try:
        array = np.array(numbers)
    except ValueError:
        return None
    return array if array.size and array.dtype in _ELEMENTS else None


def _address(memory: Any) -> int:
    """The address of a bytearray's or an array's data."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(memory))
    except (TypeError, ValueError):  # It is read-only or empty. NumPy's own way is slower.
        return int(memory.ctypes.data)


@cache
def _changeable(layout: Layout) -> list[tuple[str, Field, int]]:
    """The numbers, tuples and lists that compiled code can change, each with its first word."""
    return [
        (name, field, layout.places[name])
        for name, field in layout.fields.items()
        if field.kind in ("value", "list")
        and not (field.is_readonly or isinstance(field.item, Layout))
    ]
