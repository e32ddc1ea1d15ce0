"""Whatever a bad file makes go wrong, as one error that starts with the file's name."""

import errno
import struct
import zipfile
import zlib
from types import TracebackType

from kerasnet.serialization import UnknownNameError
from kerasnet_core import errors

_MISFIT = "It is damaged, or does not fit the code that reads it: "
_BAD_BYTES = (OSError, EOFError, zipfile.BadZipFile, zlib.error, struct.error)
_BAD_STRUCTURE = (LookupError, AttributeError, ArithmeticError, RuntimeError, StopIteration, errors.OpError)
# h5py and zipfile also raise OSError for bad bytes: without a number, or with that of a seek out of bounds.
_SYSTEM_FAILURES = (errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EMFILE, errno.ENOSPC)


def is_system_failure(error: BaseException) -> bool:
    """Whether the machine failed, as with a full disk, which says nothing about a file's content."""
    return isinstance(error, OSError) and (error.filename is not None or error.errno in _SYSTEM_FAILURES)


class Blaming:
    """A block that loads `source`. It is a class because a generator would put contextlib in the traceback."""

    def __init__(self, source: str) -> None:
        self._start = f"Cannot load {source}."

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None or is_system_failure(error):
            return
        blamed: Exception
        if isinstance(error, MemoryError | errors.ResourceExhaustedError):
            blamed = MemoryError(f"{self._start} It needs more memory than there is. {error}")
        elif isinstance(error, _BAD_BYTES):
            blamed, traceback = ValueError(f"{self._start} It is damaged or cut short: {error}."), None
        elif isinstance(error, TypeError):
            blamed = TypeError(f"{self._start} {'' if isinstance(error, UnknownNameError) else _MISFIT}{error}")
        elif isinstance(error, ValueError | NotImplementedError):
            blamed = (ValueError if isinstance(error, ValueError) else NotImplementedError)(f"{self._start} {error}")
        elif isinstance(error, _BAD_STRUCTURE):
            blamed = ValueError(f"{self._start} {_MISFIT}{error!r}.")
        else:
            return
        for note in getattr(error, "__notes__", ()):
            blamed.add_note(note)
        # The frames stay, since the fault may lie in a user's class.
        raise blamed.with_traceback(traceback) from None
