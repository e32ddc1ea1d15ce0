"""Calls into the C library: prototypes bound on first use, statuses, and ownership of C objects."""

import atexit
import ctypes
import os
import re
import sys
import threading
from collections.abc import Iterable
from typing import Any

from kerasnet_core import errors
from kerasnet_core.capi import library
from kerasnet_core.capi.wording import reworded


class Port(ctypes.Structure):
    """`TF_Output` and `TF_Input`: an operation and the number of one of its outputs or inputs."""

    _fields_ = (("operation", ctypes.c_void_p), ("index", ctypes.c_int))


class _Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))


# The memory from an address onwards. One length serves all, because ctypes keeps a class for every length.
# Bytes are sliced from this, because `ctypes.string_at` cuts a length to 32 bits.
Memory: Any = type("Memory", (ctypes.c_char * (sys.maxsize // 2),), {})

_C_TYPES: dict[str, Any] = {
    "void": None,
    "ptr": ctypes.c_void_p,
    "str": ctypes.c_char_p,
    "int": ctypes.c_int,
    "int64": ctypes.c_int64,
    "size": ctypes.c_size_t,
    "bool": ctypes.c_ubyte,
    "port": Port,
    "status": ctypes.c_void_p,
}
_PROTOTYPES: dict[str, tuple[str, list[str]]] = {}


def declare(prototypes: str) -> None:
    """Makes C functions callable through `api`. Each is written as `result name(argument, ...)`."""
    for result, name, arguments in re.findall(r"(\w+) (\w+)\((.*?)\)", prototypes):
        _PROTOTYPES[name] = result, re.findall(r"\w+", arguments)


class _Api:
    """Every declared C function, as an attribute. The first one used loads the library.

    A function whose last argument is a `status` is called without it and raises on failure.
    `api.unchecked_<name>` is the bare function, for the few calls on the path of every op.
    """

    def __init__(self) -> None:
        self._library: ctypes.CDLL | None = None
        self._lock = threading.Lock()
        self._is_forked = False
        self._is_releasing = True

    def __getattr__(self, attribute: str) -> Any:
        if "_Delete" in attribute and not self._is_releasing:  # First, as this module's names may be gone by now.
            return lambda *arguments: None
        name = attribute.removeprefix("unchecked_")
        if name not in _PROTOTYPES:
            raise AttributeError(attribute)
        if self._is_forked:
            raise RuntimeError(
                "This process was forked after the runtime had started, and the runtime's threads did not come "
                "along. Start workers with multiprocessing.get_context('spawn') instead."
            )
        with self._lock:
            self._library = self._library or library.load()
        result, arguments = _PROTOTYPES[name]
        function: Any = self._library[name]
        function.restype, function.argtypes = _C_TYPES[result], [_C_TYPES[argument] for argument in arguments]
        if name == attribute and arguments[-1:] == ["status"]:
            function = _checked(function)
        setattr(self, attribute, function)
        return function

    @property
    def is_releasing(self) -> bool:
        return self._is_releasing

    def stop_releasing(self) -> None:
        """Freeing C objects could wait for threads that are gone, and the system is about to free them anyway."""
        self._is_releasing = False
        for attribute in [attribute for attribute in vars(self) if not attribute.startswith("_")]:
            delattr(self, attribute)

    def notice_fork(self) -> None:
        self._lock = threading.Lock()
        if self._library is not None:
            self._is_forked = True
            self.stop_releasing()


api = _Api()
atexit.register(api.stop_releasing)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=api.notice_fork)

declare("""
    str TF_Version()
    ptr TF_NewStatus()
    void TF_DeleteStatus(ptr)
    void TF_SetStatus(ptr, int, str)
    int TF_GetCode(ptr)
    str TF_Message(ptr)
    ptr TF_NewBuffer()
    ptr TF_NewBufferFromString(str, size)
    void TF_DeleteBuffer(ptr)
""")


class Owned:
    """The one owner of a C object, which `deleter` frees when the owner is closed or dropped."""

    def __init__(self, pointer: int, deleter: str, description: str = "object") -> None:
        self._pointers = [pointer]
        self._deleter = deleter
        self._description = description

    @property
    def pointer(self) -> int:
        if not self._pointers:
            self.require_open()
        return self._pointers[0]

    _as_parameter_ = pointer  # ctypes reads this, so an owner can be passed to C and stays alive for the call.

    def require_open(self) -> None:
        if not self._pointers:
            raise RuntimeError(f"This {self._description} has been closed.")

    def close(self, _api: _Api = api) -> None:
        """Frees the object. Closing again does nothing."""
        try:
            pointer = self._pointers.pop()  # Atomic, so two threads cannot both free it.
        except (IndexError, AttributeError):
            return
        getattr(_api, self._deleter)(pointer)

    def __del__(self) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(f"A {self._description} of the runtime cannot be copied or pickled.")


class Buffer(Owned):
    """A `TF_Buffer`: bytes on their way to or from the library."""

    def __init__(self, content: bytes | None = None, *, pointer: int | None = None) -> None:
        if pointer is None:
            pointer = api.TF_NewBuffer() if content is None else api.TF_NewBufferFromString(content, len(content))
        super().__init__(pointer, "TF_DeleteBuffer")

    def read(self) -> bytes:
        buffer = _Buffer.from_address(self.pointer)
        return Memory.from_address(buffer.data)[: buffer.length] if buffer.length else b""


_thread = threading.local()


def thread_status() -> int:
    """This thread's `TF_Status`. Finalizers must not use it, as they can run between a call and its check."""
    try:
        pointer: int = _thread.pointer
    except AttributeError:
        _thread.owner = Owned(api.TF_NewStatus(), "TF_DeleteStatus")
        pointer = _thread.pointer = _thread.owner.pointer
    return pointer


def take_error(status: int) -> errors.OpError:
    """The failure in `status`, which is cleared because some calls leave it as it is when they succeed."""
    code, message = api.TF_GetCode(status), api.TF_Message(status).decode(errors="replace")
    api.TF_SetStatus(status, 0, b"")
    return errors.from_code(code, reworded(message))


def _checked(function: Any) -> Any:
    def call(*arguments: Any) -> Any:
        status = thread_status()
        try:
            result = function(*arguments, status)
        except ctypes.ArgumentError as error:
            # ctypes wraps what an argument raises, which is how a closed owner speaks.
            raise RuntimeError(str(error).rpartition(": ")[2]) from None
        except KeyboardInterrupt:
            api.TF_SetStatus(status, 0, b"")
            raise
        if api.TF_GetCode(status):
            raise take_error(status)
        return result

    return call


def array_of(c_type: str, values: Iterable[Any]) -> Any:
    """A C array, with `c_type` named as in a prototype."""
    items = list(values)
    return (_C_TYPES[c_type] * len(items))(*items)


def empty_array(c_type: str, length: int) -> Any:
    """A zeroed C array for the library to fill."""
    return (_C_TYPES[c_type] * length)()
