"""Keeps the library's own frames and inner names out of the errors that users read."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable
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
            if isinstance(error, TypeError) and error.__traceback__ and error.__traceback__.tb_next is None:
                _explain_keywords(error, method, kwargs)  # The call itself failed, before any of its code ran.
            if settings.filters_tracebacks:
                error.__traceback__ = _without_our_frames(error.__traceback__)
            raise

    return cast(Method, wrapper)


def no_such_argument(owner: str, keyword: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(keyword, list(known), n=1)
    return f"{owner} has no argument {keyword!r}." + (f" Did you mean {close[0]!r}?" if close else "")


def _explain_keywords(error: TypeError, method: Callable[..., Any], keywords: Iterable[str]) -> None:
    parameters = inspect.signature(method).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    if not takes_any and (unknown := [keyword for keyword in keywords if keyword not in parameters]):
        error.args = (no_such_argument(method.__name__, unknown[0], parameters),)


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
