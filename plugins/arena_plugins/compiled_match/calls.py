"""Calls an agent's compiled methods through their addresses.

The loop then need not know the agents' types, so each agent and each game is compiled once, however
many pairs they make.
"""

import time
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, Final, TypeVar, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

import arena
from arena_plugins.compiled.mistakes import answer_error
from arena_plugins.compiled_match.layout import Layout, object_at
from arena_plugins.jit import kernel

Result = TypeVar("Result")

_ADDRESSES: Final = (types.int64, types.int64)


def compiled_once(compile_it: Callable[..., Result]) -> Callable[..., Result]:
    """Like `functools.cache`, but it also remembers an `ArenaError`, since failing is slow too."""

    @cache
    def attempt(*arguments: Hashable) -> Result | arena.ArenaError:
        try:
            return compile_it(*arguments)
        except arena.ArenaError as error:
            return error

    def remembered(*arguments: Hashable) -> Result:
        if isinstance(outcome := attempt(*arguments), arena.ArenaError):
            raise outcome.with_traceback(None)
        return outcome

    return remembered


def method_address(agent: Layout, name: str, argument: Layout) -> int:
    """Compiles an agent's `act` or `observe`, and returns the address that `call_method` takes."""
    return _compile_method(agent, name, argument)[1]


@compiled_once
def _compile_method(agent: Layout, name: str, argument: Layout) -> tuple[Any, int]:
    """The kernel that calls a method, which must be kept alive, and its machine code's address."""
    agent_at, argument_at = object_at(agent), object_at(argument)

    def act(agent_address: int, view_address: int) -> int:
        return _as_action(agent_at(agent_address).act(argument_at(view_address)))

    def observe(agent_address: int, step_address: int) -> int:
        agent_at(agent_address).observe(argument_at(step_address))
        return 0

    compiled: Any = kernel(act if name == "act" else observe)
    try:
        compiled.compile(_ADDRESSES)
    except Exception as error:  # Unless the method failed to compile, its answer is at fault.
        raise answer_error(agent.fields[name].item, "act must return an int", error) from None
    result = compiled.overloads[_ADDRESSES]
    return compiled, int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _in_kernels(definition: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(definition))


@_in_kernels
def _as_action(_context: Any, answer: Any) -> Any:
    """Accepts only an integer, where numba would convert a float or a bool."""

    def generate(_target: Any, _builder: Any, _signature: Any, arguments: Any) -> Any:
        return arguments[0]

    return (types.int64(types.int64), generate) if isinstance(answer, types.Integer) else None


@_in_kernels
def call_method(_context: Any, method: Any, agent: Any, argument: Any) -> Any:
    """Calls the method at an address, on the agent at an address. Its exceptions pass through."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        convention = target.call_conv
        kind = convention.get_function_type(types.int64, _ADDRESSES)
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        addresses = arguments[1], builder.ptrtoint(arguments[2], ir.IntType(64))
        status, answer = convention.call_function(
            builder, function, types.int64, _ADDRESSES, addresses
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return answer

    return types.int64(types.int64, types.int64, argument), generate


@_in_kernels
def nanoseconds(_context: Any) -> Any:
    """`time.monotonic_ns` for compiled code."""

    def generate(_target: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        word, c_int = ir.IntType(64), ir.IntType(32)
        reading = cgutils.alloca_once(builder, ir.ArrayType(word, 2))
        kind = ir.FunctionType(c_int, [c_int, reading.type])
        clock = cgutils.get_or_insert_function(builder.module, kind, "clock_gettime")
        builder.call(clock, [c_int(time.CLOCK_MONOTONIC), reading])
        seconds, rest = cgutils.unpack_tuple(builder, builder.load(reading), 2)
        return builder.add(builder.mul(seconds, word(10**9)), rest)

    return types.int64(), generate
