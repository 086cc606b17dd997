"""Decorators that compile functions with numba, and a random generator for compiled code.

A compiled function is called a kernel. Numba builds a kernel's callees and global constants into
it, but its cache checks only the kernel's own file for changes, and so can run stale code. Here
each kernel is cached under a digest of all the code and constants that it reaches.

Numba has no public hook for a cache's key, so this module uses its internals, and is the only one
that does. pyproject.toml therefore bounds numba's version, and
tests/plugins/test_library_internals.py checks those internals.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

Random: TypeAlias = NDArray[np.uint64]
"""The state of a random generator for kernels: an array of one uint64, from `new_random`."""

as_int = cast(Callable[[Any], int], np.int64)
"""Converts to a signed 64-bit integer in a kernel, where `int` leaves unsigned types unsigned."""


def kernel(function: Function) -> Function:
    """Compiles a function on first use. Division by zero follows NumPy, and does not raise."""
    return _compile(function)


def inner(function: Function, **flags: bool) -> Function:
    """Compiles a kernel that only other kernels call, and that neither makes nor returns an array.

    It needs no Python entry point and no reference counting, so it compiles and runs faster.
    """
    compiled = _compile(function, no_cpython_wrapper=True, _nrt=False, **flags)
    cast(Any, compiled).__class__ = _Inner
    return compiled


def inlined(function: Function) -> Function:
    """Compiles an inner kernel that is always inlined into its callers, however long it is."""
    return inner(function, forceinline=True)


class _Inner(CPUDispatcher):
    """The class of inner kernels. It raises if Python calls one, which would otherwise crash."""

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{self.py_func.__name__} is an inner kernel: only kernels can call it")


def _compile(function: Function, **flags: bool) -> Function:
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, **flags}
    compiled: Any = numba.njit(**options)(function)
    # Numba caches beside the source file, or else in the user's cache folder. If it can write to
    # neither, it raises RuntimeError, and the kernel is compiled again in each run.
    with suppress(RuntimeError):
        compiled._cache = _Cache(compiled)
    return cast(Function, compiled)


class _Cache(FunctionCache):
    """Caches each signature and digest in files of its own, so concurrent writers cannot clash."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)  # type: ignore[no-untyped-call]
        self._compiled = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._choose_files(sig)
        return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        family, name = self._choose_files(sig)
        with suppress(OSError):  # A full disk only costs the next run a compilation.
            for path in Path(self.cache_path).glob(f"{family}-*.nb[ic]"):
                if not path.name.startswith(name):
                    path.unlink(missing_ok=True)
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]

    def _choose_files(self, sig: Any) -> tuple[str, str]:
        """Points the cache at the files for this signature and the kernel's current digest.

        Returns the prefix that all versions of these files share, and the current version's name.
        """
        arguments = getattr(sig, "args", sig)
        family = f"{self._py_func.__module__}.{self._py_func.__name__}-{_digest(arguments)}"
        name = f"{family}-{_digest((self._compiled, np.__version__))}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, name)
        return family, name


def _digest(value: object) -> str:
    return sha256("\n".join(_describe(value, (), set())).encode()).hexdigest()[:16]


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """Yields text for everything about a value that can affect a kernel's compiled code.

    `names` are the global and attribute names that the kernel mentions. `seen` stops cycles.
    """
    if is_jitted(value):
        yield repr(sorted(value.targetoptions.items()))
        yield from _describe(value.py_func, names, seen)
    elif isinstance(value, FunctionType):
        yield value.__qualname__
        if value not in seen and not _in_library(value.__module__):
            seen.add(value)
            names = _names_in(value.__code__)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in names]
            yield from _describe((value.__code__, value.__defaults__, cells, used), names, seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames))
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, ModuleType | type):
        yield repr((value.__name__, getattr(value, "_fields", ())))
        if (value, names) not in seen and not _in_library(value.__name__):
            seen.add((value, names))
            yield from _describe([vars(value).get(name) for name in names], names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, sha256(value.tobytes()).digest()))
    elif isinstance(value, tuple | list | numba.types.BaseTuple):
        yield repr((len(value), getattr(value, "_fields", ()), getattr(value, "fields", ())))
        for item in cast(Any, value):
            yield from _describe(item, names, seen)
    elif hasattr(value, "__wrapped__") and not isinstance(value, np.ufunc):
        yield from _describe(inspect.unwrap(value), names, seen)
    else:
        yield repr(sorted(value) if isinstance(value, frozenset) else value)


def _in_library(module: str) -> bool:
    """Whether the module is part of numba or NumPy, whose versions the cache checks separately."""
    return module.partition(".")[0] in ("numba", "numpy")


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code.co_names + tuple(name for inside in nested for name in _names_in(inside))


@intrinsic
def _copy_bytes(_context: Any, target: Any, source: Any, count: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        numba.core.cgutils.raw_memcpy(builder, *arguments, itemsize=1)  # type: ignore[misc]

    return numba.void(target, source, numba.intp), generate


copy_bytes = cast(Callable[[Any, Any, int], None], _copy_bytes)
"""In a kernel, `copy_bytes(target, source, count)` copies a record's first `count` bytes."""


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
