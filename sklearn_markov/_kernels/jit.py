"""The one way in which kernels are compiled."""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

# Casts. numba checks each signed index for wrap-around, so hot loops use unsigned ones.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64


def _source_digest() -> str:
    """A hash of every kernel's source, and of the file that holds the version."""
    folder = Path(__file__).parent
    sources = [*sorted(folder.glob("*.py")), *folder.parent.glob("__init__.py")]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


def _without_reference_counting() -> dict[str, bool]:
    """numba's private option for that, if this version has it."""
    target = getattr(numba.njit(lambda: None), "targetdescr", None)
    return {"_nrt": False} if hasattr(getattr(target, "options", None), "_nrt") else {}


_SOURCE_DIGEST = _source_digest()
_NO_ALLOCATION = _without_reference_counting()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that allocates nothing: its caller passes every array.

    That lets numba leave out reference counting, which otherwise takes most of
    the time in loops that pass arrays to inlined steps.
    """
    return _compile(function, **_NO_ALLOCATION)


def allocating_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that creates lists or arrays."""
    return _compile(function)


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and cache on disk where possible."""
    # numba watches only a function's own file, and names its cache after the function.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled: Any = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        compiled = numba.njit(**options)(function)
    if compiled is not function:  # as it is with the JIT off
        compiled.compile = _without_collection()(compiled.compile)
    return compiled


@contextmanager
def _without_collection() -> Iterator[None]:
    """A compilation makes so many objects that collecting takes a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a step of a hot loop into its callers.

    LLVM inlines it, as numba's own inlining would type it again at each call.
    """
    return register_jitable(forceinline=True, error_model="numpy")(function)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return register_jitable(error_model="numpy")(function)


def entry_point(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of just these types, which it then need not examine."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    return function.compile(tuple(map(numba.typeof, arguments)))


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only, contiguous view, so that memory maps need no second compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def prefetch(array: np.ndarray, index: int) -> None:
    """In a kernel, ask for an element of a contiguous array that will soon be needed.

    The index may be out of bounds. Loops that branch on each load cannot overlap misses.
    """


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = builder.inttoptr(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        hint = [pointer, word(0), word(3), word(1)]  # read, keep, as data
        kind = ir.FunctionType(ir.VoidType(), [part.type for part in hint])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind), hint
        )
        return context.get_dummy_value()

    return numba.void(numba.int64), generate


@overload(prefetch)
def _compile_prefetch(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: _prefetch(
        signed(array.ctypes.data) + index * array.strides[0]
    )
