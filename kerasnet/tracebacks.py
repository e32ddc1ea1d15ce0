"""Keeps the library's own frames out of the errors that users read."""

import functools
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any, TypeVar, cast

import kerasnet_core
from kerasnet.config import settings

Method = TypeVar("Method", bound=Callable[..., Any])

_OUR_FOLDERS = tuple(f"{Path(file).parent.as_posix()}/" for file in (__file__, kerasnet_core.__file__))


def short_traceback(method: Method) -> Method:
    """Errors from `method` show the user's frames and the line that raised, and none between."""

    @functools.wraps(method)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except Exception as error:
            if settings.filters_tracebacks:
                error.__traceback__ = _without_our_frames(error.__traceback__)
            raise

    return cast(Method, wrapper)


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    while traceback is not None:
        if traceback.tb_next is None or not Path(traceback.tb_frame.f_code.co_filename).as_posix().startswith(
            _OUR_FOLDERS
        ):
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback
