"""Batches that Python code makes on request."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any


class PyDataset:
    """A data set whose subclass defines `__getitem__(index)`, which returns one batch, and `__len__`.

    With `workers` above 1, that many threads (or with `use_multiprocessing`, processes) prepare up to
    `max_queue_size` batches ahead. The order of batches is the same either way.
    """

    # Class-level, so that a subclass need not call `super().__init__()`.
    workers = 1
    use_multiprocessing = False
    max_queue_size = 10

    def __init__(self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10) -> None:
        self.workers = workers
        self.use_multiprocessing = use_multiprocessing
        self.max_queue_size = max_queue_size

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__.")

    @property
    def num_batches(self) -> int | None:
        """The number of batches, or `None` if there is no end. It is `len(self)` unless overridden."""
        if not hasattr(self, "__len__"):
            raise NotImplementedError(f"{type(self).__name__} must define __len__ or num_batches.")
        return int(self.__len__())

    def on_epoch_begin(self) -> None:
        """Runs before each pass over the batches."""

    def on_epoch_end(self) -> None:
        """Runs after each pass over the batches, which is the place to shuffle rows."""

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, itertools.islice(itertools.count(), self.num_batches))


def set_workers(x: Any, workers: int | None, use_multiprocessing: bool | None, max_queue_size: int | None) -> None:
    """Keras 2 took a `PyDataset`'s options with each call. Other inputs need no workers, and have none."""
    options = {"workers": workers, "use_multiprocessing": use_multiprocessing, "max_queue_size": max_queue_size}
    for name, value in options.items():
        if value is not None and isinstance(x, PyDataset):
            setattr(x, name, value)


_workers_dataset = PyDataset()


def _adopt(dataset: PyDataset) -> None:
    """A worker process gets its data set once, and not with each request."""
    global _workers_dataset
    _workers_dataset = dataset


def _fetch(index: int) -> Any:
    return _workers_dataset[index]


def read_batches(dataset: PyDataset, indices: Iterable[int]) -> Iterator[Any]:
    """The batches at `indices`, in order, made by the data set's workers."""
    if dataset.workers <= 1:
        yield from map(dataset.__getitem__, indices)
        return
    pool: futures.Executor
    fetch: Callable[[int], Any]
    if dataset.use_multiprocessing:
        pool, fetch = futures.ProcessPoolExecutor(dataset.workers, initializer=_adopt, initargs=(dataset,)), _fetch
    else:
        pool, fetch = futures.ThreadPoolExecutor(dataset.workers), dataset.__getitem__
    pending: collections.deque[futures.Future[Any]] = collections.deque()
    try:
        for index in indices:
            pending.append(pool.submit(fetch, index))
            if len(pending) >= dataset.max_queue_size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
