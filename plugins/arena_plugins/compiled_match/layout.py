"""The numba type under which compiled code sees a Python object.

`packing` copies an object's attributes into a block of 8-byte words. In compiled code the object is
a pointer to that block, and its `Layout` says where each attribute is and which methods it has. So
an ordinary method compiles as it is written.
"""

import struct
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, Final, Literal, NamedTuple

import numba
from llvmlite import ir
from numba import extending
from numba.core import cgutils, errors, types
from numba.core.typing import templates
from numba.np.arrayobj import populate_array

from arena_plugins.compiled.compiler import Copier, as_kernel
from arena_plugins.compiled_match.differences import Attribute, refuse_differences
from arena_plugins.jit_cache import digest

_WORD: Final = ir.IntType(64)
_FORMATS: Final = {"bool_": "?7x", "float64": "d"}
_CALLED_KINDS: Final = ("method", "draw", "copies")
"""The kinds of field that compiled code calls, as it does a method of their object."""
_VIEW: Final = "(view)"
_SOURCE: Final = [Path(__file__).with_stem(name).read_bytes() for name in ("layout", "differences")]
"""Part of every layout's name, since the cache of kernels cannot see the code in these files."""


class Field(NamedTuple):
    """How one attribute is held. The kind decides what `item` is, and what its words hold.

    - value: `item` is a type's name or a Layout. There is one word, or `size` for a tuple.
    - array, list: `item` names the elements' type. The words are the data's address and then the
      `size` dimensions. A list's data is in the block, and its address counts from the block's.
    - draw: a function that returns a uniform random number. The word is the address of a NumPy bit
      generator's `bitgen_t`.
    - copies: `item` is their Layout. The words are their address, the bytes of each, and how many.
    - function, method: `item` is the function, and there are no words. The `version` of a user's
      function changes when one of its constants does.
    """

    kind: Literal["value", "array", "list", "draw", "copies", "function", "method"]
    item: Any = None
    size: int = 0
    is_readonly: bool = False
    version: str = ""

    @property
    def words(self) -> int:
        """How many words of the block the attribute takes."""
        by_kind = {"value": self.size or 1, "draw": 1, "copies": 3, "function": 0, "method": 0}
        return by_kind.get(self.kind, 1 + self.size)


class Layout(types.Type):
    """The type of all the objects of a class that have the same kinds of attribute."""

    def __init__(self, class_name: str, fields: Mapping[str, Field]) -> None:
        super().__init__(f"{class_name}_{digest(([*fields.items()], _SOURCE))}")
        self.fields = fields
        self.places: dict[str, int] = {}
        """The first word of each attribute."""
        self.words = 0
        for name, field in fields.items():
            self.places[name] = self.words
            self.words += field.words
            if field.kind in _CALLED_KINDS:
                register = extending.lower_builtin((self, name), Layout, types.VarArg(types.Any))
                register(partial(_generate_call, name))

    def __repr__(self) -> str:
        return str(self.name)


extending.register_model(Layout)(extending.models.OpaqueModel)


@cache
def header_of(layout: Layout) -> struct.Struct:
    """The format of a block's words."""
    formats = (
        (_FORMATS.get(field.item, "q") if field.kind == "value" else "q") * field.words
        for field in layout.fields.values()
    )
    return struct.Struct("=" + "".join(formats))


@cache
def object_at(layout: Layout) -> Any:
    """Makes a function with which compiled code turns a block's address into its object."""

    def cast(_context: Any, address: Any) -> Any:
        return layout(types.int64), _generate_pointer

    return extending.intrinsic(cast)


def _generate_pointer(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.inttoptr(arguments[0], cgutils.voidptr_t)


def _compiled(function: Any) -> Any:
    """A function as a kernel, with the constants that it would read now."""
    return _compiled_version(function, digest(function))


@cache
def _compiled_version(function: Any, _digest: str) -> Any:
    return Copier(_as_kernel).copy(function)


def _as_kernel(copy: FunctionType, original: FunctionType) -> Any:
    # Numba refuses any attribute called `view` except an array's, and `step.view` is one.
    names = tuple(_VIEW if name == "view" else name for name in copy.__code__.co_names)
    copy.__code__ = copy.__code__.replace(co_names=names)
    return as_kernel(copy, original, partial(refuse_differences, _attribute))


def _attribute(owner: Any, name: str) -> Attribute | None:
    """Describes an attribute that holds data, if its owner's type is a Layout."""
    field = owner.fields.get(_as_written(name)) if isinstance(owner, Layout) else None
    if field and field.kind in ("value", "array", "list"):
        return Attribute(_type_of(field), field.kind == "list")
    return None


def _as_written(name: str) -> str:
    """Undoes the renaming in `_as_kernel`."""
    return "view" if name == _VIEW else name


def _type_of(field: Field) -> Any:
    """The numba type of an attribute that is not bound to its object."""
    if field.kind == "function":
        return types.Dispatcher(_compiled(field.item))
    item = field.item if isinstance(field.item, Layout) else getattr(numba, field.item)
    if field.kind == "value":
        return types.UniTuple(item, field.size) if field.size else item
    return types.Array(item, field.size, "C", readonly=field.is_readonly)


@extending.infer_getattr
class _Attributes(templates.AttributeTemplate):
    """Tells numba the type of each attribute."""

    key = Layout

    def generic_resolve(self, layout: Layout, name: str) -> Any:  # type: ignore[override]
        name = _as_written(name)
        if (field := layout.fields.get(name)) is None:
            return None
        if field.kind not in _CALLED_KINDS:
            return _type_of(field)

        class Call(templates.AbstractTemplate):
            key = (layout, name)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return _signature_of_call(self.context, layout, name, arguments, keywords)

        return types.BoundFunction(Call, layout)


def _signature_of_call(
    context: Any, layout: Layout, name: str, arguments: Any, keywords: Any
) -> Any:
    field = layout.fields[name]
    if field.kind == "draw":
        return None if arguments or keywords else templates.signature(types.float64, recvr=layout)
    if field.kind == "copies":
        return templates.signature(field.item, types.int64, recvr=layout)
    method = _compiled(field.item)
    arguments = layout, *arguments
    signature: Any = types.Dispatcher(method).get_call_type(context, arguments, keywords)
    return signature.as_method()


def _word_pointer(builder: Any, block: Any, place: int, kind: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(block, [_WORD(8 * place)]), kind.as_pointer())


def _fixed_word(builder: Any, block: Any, place: int, kind: Any = _WORD) -> Any:
    """Loads a word that compiled code never changes, which lets LLVM keep it in a register."""
    word = builder.load(_word_pointer(builder, block, place, kind))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@extending.lower_getattr_generic(Layout)  # type: ignore[untyped-decorator]
def _generate_get(context: Any, builder: Any, layout: Layout, block: Any, name: str) -> Any:
    name = _as_written(name)
    field, place = layout.fields[name], layout.places[name]
    kind = _type_of(field)
    if field.kind == "function":
        return context.get_dummy_value()
    if field.kind == "value":
        pointer = _word_pointer(builder, block, place, context.get_data_type(kind))
        return context.unpack_value(builder, kind, pointer)
    start, *shape = (_fixed_word(builder, block, place + i) for i in range(1 + field.size))
    if field.kind == "list":
        data = builder.gep(block, [start])
    else:
        data = builder.inttoptr(start, cgutils.voidptr_t)
    element = context.get_data_type(kind.dtype)
    strides = [item_bytes := _WORD(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(
        array, builder.bitcast(data, element.as_pointer()), shape, strides, item_bytes, None
    )
    return array._getvalue()


@extending.lower_setattr_generic(Layout)  # type: ignore[untyped-decorator]
def _generate_set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (layout, kind), (block, value), name = signature.args, arguments, _as_written(name)
    if layout.fields[name].kind != "value":
        raise errors.TypingError(f"`{name}` cannot be replaced, so change its items one by one")
    pointer = _word_pointer(builder, block, layout.places[name], context.get_data_type(kind))
    context.pack_value(builder, kind, value, pointer)


def _generate_call(name: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    layout, block = signature.args[0], arguments[0]
    field, place = layout.fields[name], layout.places[name]
    if field.kind == "draw":
        # A `bitgen_t` holds the state's address in its word 0, and `next_double` in its word 3.
        generator = _fixed_word(builder, block, place, cgutils.voidptr_t)
        next_double = ir.FunctionType(ir.DoubleType(), [_WORD]).as_pointer()
        function = _fixed_word(builder, generator, 3, next_double)
        return builder.call(function, [_fixed_word(builder, generator, 0)])
    if field.kind == "copies":
        start, size, number = (_fixed_word(builder, block, place + i) for i in range(3))
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", arguments[1], number)):
            context.call_conv.return_user_exc(builder, IndexError, ("there is no such copy",))
        address = builder.add(start, builder.mul(size, arguments[1]))
        return builder.inttoptr(address, cgutils.voidptr_t)
    call = context.get_function(types.Dispatcher(_compiled(field.item)), signature)
    context.add_linking_libs(getattr(call, "libs", ()))
    return call(builder, arguments)
