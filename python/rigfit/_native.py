"""The C interface, through ctypes."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import queue
import threading
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Callable

from ._errors import Cancelled, Error, InputError, NotFound

Progress = Callable[[int, int, str], object]

LOG = CFUNCTYPE(None, c_void_p, c_char_p)
PROGRESS = CFUNCTYPE(None, c_void_p, c_int64, c_int64, c_char_p)
CANCELLED = CFUNCTYPE(c_int, c_void_p)
READING = CFUNCTYPE(None, c_void_p, c_void_p)
TRIAL = CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_double), POINTER(c_char_p))
EXCEPTIONS = {1: NotFound, 2: InputError, 4: Cancelled}
POLL_SECONDS = 0.05


class Callbacks(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("user", c_void_p),
        ("log", LOG),
        ("progress", PROGRESS),
        ("cancelled", CANCELLED),
        ("reading", READING),
    )


@functools.cache
def library() -> ctypes.CDLL:
    """Loaded at first use, which keeps the import quick."""
    path = os.environ.get("RIGFIT_LIBRARY") or os.path.join(os.path.dirname(__file__), "lib", "librigfit.so.1")
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise NotFound(f"rigfit's library does not load: {error}") from error
    text, pointer = c_char_p, c_void_p
    signatures: dict[str, tuple[Any, ...]] = {
        "version": (text,),
        "last_error": (text,),
        "free": (None, pointer),
        "json": (text, pointer),
        "bytes": (pointer, pointer, pointer),
        "root": (pointer, pointer),
        "default_device": (pointer, pointer),
        "get": (pointer, pointer, text),
        "text": (text, pointer, text),
        "probe": (c_int, text, pointer, pointer),
        "load_host": (c_int, text, pointer),
        "load_profile": (c_int, text, pointer),
        "saved_profile": (c_int, pointer, pointer, pointer),
        "select": (c_int, pointer, text, text, pointer, pointer),
        "resolve": (c_int, pointer, text, text, pointer, pointer),
        "resolve_again": (c_int, pointer, text, pointer),
        "run": (c_int, text, pointer, text, pointer, pointer),
        "profile": (c_int, pointer, text, pointer, pointer),
        "occupancy": (c_int, text, c_int, c_int, c_int64, pointer),
        "tune": (c_int, pointer, text, TRIAL, pointer, pointer, pointer),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, "rigfit_" + name)
        function.restype, function.argtypes = result, arguments
    return loaded


class Handle:
    """Owns a record of the C interface, and passes for it as an argument."""

    def __init__(self, pointer: c_void_p) -> None:
        self._as_parameter_ = pointer
        self._free = library().rigfit_free  # the module may be gone before this object is

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def __deepcopy__(self, memo: object) -> Handle:
        return self  # records never change

    def __reduce__(self) -> Any:
        raise TypeError("a host or settings object belongs to one process; send its `fields` instead")


def fields_of(record: Handle | int) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(library().rigfit_json(record))
    return fields


def bytes_of(record: Handle) -> bytes:
    size = c_size_t()
    return ctypes.string_at(library().rigfit_bytes(record, ctypes.byref(size)), size.value)


def as_json(value: object) -> bytes:
    try:
        return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"rigfit takes text, finite numbers, booleans, lists and dicts: {error}") from error


def as_path(path: str | os.PathLike[str]) -> bytes:
    try:
        encoded = os.fsencode(path)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from error
    if b"\0" in encoded:
        raise InputError("a name cannot hold a NUL character")
    return encoded


def call(name: str, *arguments: object) -> Handle:
    """Calls a function whose last parameter is its result."""
    result = c_void_p()
    status = getattr(library(), "rigfit_" + name)(*arguments, ctypes.byref(result))
    if status != 0:
        raise EXCEPTIONS.get(status, Error)(library().rigfit_last_error().decode())
    return Handle(result)


def warn(message: str) -> None:
    import logging  # here, since it would double the time of importing this package

    logging.getLogger("rigfit").warning("%s", message)


class LongCall:
    """Runs a C function on a second thread, while the caller's serves its callbacks.

    Python raises KeyboardInterrupt only in the main thread's own code, and ctypes drops what a callback raises.
    This way Ctrl-C and exceptions reach the caller, and they cancel the call.
    """

    def __init__(
        self,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
        on_reading: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        self._on_reading = on_reading
        self._progress = progress
        self._cancelled = cancelled
        self._stop = False
        self._requests: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def ask(self, work: Callable[[], Any]) -> Any:
        """For callbacks: the result of `work` on the caller's thread, or None once that has given up."""
        if self._stop:
            return None
        self._requests.put(work)
        return self._replies.get()

    def run(self, name: str, *arguments: object) -> Handle:
        def log(_: int, message: bytes) -> None:
            self.ask(lambda: warn(message.decode()))

        def progress(_: int, done: int, total: int, doing: bytes) -> None:
            if show := self._progress:
                self.ask(lambda: show(done, total, doing.decode()))

        def reading(_: int, record: int) -> None:
            if receive := self._on_reading:
                self.ask(lambda: receive(fields_of(record)))

        callbacks = Callbacks(
            ctypes.sizeof(Callbacks),
            None,
            LOG(log),
            PROGRESS(progress),
            CANCELLED(lambda _: self._stop),
            READING(reading),
        )
        outcome: list[Handle | Exception] = []

        def work() -> None:
            try:
                outcome.append(call(name, *arguments, ctypes.byref(callbacks)))
            except Exception as error:
                outcome.append(error)
            finally:
                self._requests.put(None)

        thread = threading.Thread(target=work, name="rigfit")
        try:
            self._poll()
            thread.start()
            self._serve()
        finally:
            self._stop = True
            self._replies.put(None)  # for a request that will never be served
            if thread.is_alive():
                thread.join()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def _poll(self) -> None:
        if self._cancelled and not self._stop and self._cancelled():
            self._stop = True

    def _serve(self) -> None:
        while True:
            try:
                work = self._requests.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self._poll()
                continue
            if work is None:
                return
            reply = work()
            self._poll()
            self._replies.put(reply)
