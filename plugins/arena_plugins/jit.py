"""Decorators that compile functions with numba, and a random generator for compiled code.

A compiled function is called a kernel. Kernels are cached on disk by `jit_cache`. A kernel may be
a closure over other kernels, which specialises it on them.

Only this module, `jit_cache` and `compiled_match` use numba's internals. pyproject.toml therefore
bounds numba's version, and tests/plugins/test_library_internals.py checks those internals.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic
from numpy.typing import NDArray

from arena_plugins.jit_cache import KernelCache, digest

Function = TypeVar("Function", bound=Callable[..., Any])

Random: TypeAlias = NDArray[np.uint64]
"""The state of a random generator for kernels: an array of one uint64, from `new_random`."""

as_int = cast(Callable[[Any], int], np.int64)
"""Converts to a signed 64-bit integer in a kernel, where `int` leaves unsigned types unsigned."""


def kernel(function: Function) -> Function:
    """Compiles a function on first use. Division by zero follows NumPy, and does not raise."""
    return _compile(function)


def fast_math_kernel(function: Function) -> Function:
    """Compiles a kernel whose arithmetic on floats may be reordered, and so round differently."""
    return _compile(function, fastmath=True)


def inner(function: Function, forceinline: bool = False) -> Function:
    """Compiles a kernel that only other kernels call, and that neither makes nor returns an array.

    It needs no Python entry point and no reference counting, so it compiles and runs faster.
    """
    compiled = _compile(function, no_cpython_wrapper=True, _nrt=False, forceinline=forceinline)
    cast(Any, compiled).__class__ = _Inner
    return compiled


def inlined(function: Function) -> Function:
    """Compiles an inner kernel that is always inlined into its callers, however long it is."""
    return inner(function, forceinline=True)


class _Inner(CPUDispatcher):
    """The class of inner kernels. It raises if Python calls one, which would otherwise crash."""

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{self.py_func.__name__} is an inner kernel: only kernels can call it")


def checked(
    function: Function,
    explain: Callable[[Exception], Exception],
    review: Callable[[Any], None] | None = None,
) -> Function:
    """Compiles an inner kernel that behaves as Python does, for code that users write.

    It may make arrays and lists, and it raises on a bad index or a division by zero. If it cannot
    be compiled, numba's error is passed to `explain`, and what that returns is raised.
    `review` is given numba's `TypeAnnotation` of the code, and may refuse it by raising.
    """
    # Any of these flags that was left unset would be inherited from the first caller.
    flags: dict[str, Any] = {"_nrt": True, "forceinline": True, "error_model": "python"}
    flags |= {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**flags)(function)
    compiled.__class__, compiled.explain, compiled.review = _Checked, explain, review
    return cast(Function, compiled)


class _Checked(_Inner):
    """The class of checked kernels."""

    explain: Callable[[Exception], Exception]
    review: Callable[[Any], None] | None

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile the function again for each constant that is passed to it.
        plain: Any = numba.types.unliteral
        args, kws = tuple(map(plain, args)), {key: plain(kind) for key, kind in kws.items()}
        try:
            template = super().get_call_template(args, kws)
        except Exception as error:
            raise self.explain(error) from None
        if self.review:
            for version in self.overloads.values():
                self.review(cast(Any, version).type_annotation)
        return template


def with_unique_name(function: Function, original: object) -> Function:
    """Adds the original's digest to a function's name, since machine code is linked by name."""
    function.__qualname__ += f"_{digest(original)}"
    return function


def _compile(function: Function, **flags: bool) -> Function:
    if function.__closure__:
        with_unique_name(function, function)  # Closures over different values share a name.
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, **flags}
    compiled: Any = numba.njit(**options)(function)
    # An inner closure is cached only as a part of the kernels that call it.
    if not (function.__closure__ and flags.get("no_cpython_wrapper")):
        compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


@intrinsic
def _copy_bytes(_context: Any, target: Any, source: Any, count: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        numba.core.cgutils.raw_memcpy(builder, *arguments, itemsize=1)  # type: ignore[misc]

    return numba.void(target, source, numba.intp), generate


copy_bytes = cast(Callable[[Any, Any, int], None], _copy_bytes)
"""In a kernel, `copy_bytes(target, source, count)` copies a record's first `count` bytes."""


@intrinsic
def _same_bytes(_context: Any, first: Any, second: Any, count: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        utilities: Any = numba.core.cgutils
        kind = utilities.ir.FunctionType(
            utilities.int32_t, [utilities.voidptr_t] * 2 + [utilities.intp_t]
        )
        memcmp = utilities.get_or_insert_function(builder.module, kind, "memcmp")
        starts = [builder.bitcast(record, utilities.voidptr_t) for record in arguments[:2]]
        return utilities.is_null(builder, builder.call(memcmp, [*starts, arguments[2]]))

    return numba.boolean(first, second, numba.intp), generate


same_bytes = cast(Callable[[Any, Any, int], bool], _same_bytes)
"""In a kernel, `same_bytes(first, second, count)` compares two records' first `count` bytes."""


def new_random(rng: np.random.Generator) -> Random:
    """Makes a random generator for kernels, seeded from a NumPy generator."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inner
def random_bits(random: Random) -> np.uint64:
    """64 random bits, by SplitMix64 (Steele, Lea and Flood 2014)."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def random_below(random: Random, bound: int) -> int:
    """A random integer in `range(bound)`. The bound must be below 2**31."""
    return as_int(random_bits(random) >> np.uint64(32)) * bound >> 32


@inner
def random_fraction(random: Random) -> float:
    """A random float, uniform in [0, 1)."""
    return float(random_bits(random) >> np.uint64(11)) * 2.0**-53
