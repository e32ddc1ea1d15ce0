"""`Session`: the state of a graph's variables, and the means to run its operations."""

import contextlib
import ctypes
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from kerasnet_core import errors, nest
from kerasnet_core.capi import protos, runtime
from kerasnet_core.capi.binding import Buffer, Owned, api, declare
from kerasnet_core.graph import Graph, GraphTensor
from kerasnet_core.graph.defaults import get_default_graph
from kerasnet_core.graph.nodes import default_sessions
from kerasnet_core.session.feeds import by_tensor, fed_tensors
from kerasnet_core.session.plan import Plan

declare("""
    ptr TF_NewSessionOptions()
    void TF_DeleteSessionOptions(ptr)
    void TF_SetConfig(ptr, str, size, status)
    ptr TF_NewSession(ptr, ptr, status)
    void TF_CloseSession(ptr, status)
    void TF_DeleteSession(ptr, ptr)
    ptr TF_SessionListDevices(ptr, status)
    void TF_SessionPRunSetup(ptr, ptr, int, ptr, int, ptr, int, ptr, status)
    void TF_DeletePRunHandle(ptr)
""")

_MAX_PLANS = 1024
_CALLING_THREAD = -1  # As the number of a thread pool.
_NO_FEEDS: dict[GraphTensor, Any] = {}


class _Handle:
    """A `TF_Session`. Each call in flight holds this, so Python's own count keeps it from being deleted under one."""

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer

    def __del__(self, _api: Any = api) -> None:
        if _api.is_releasing:
            status = _api.TF_NewStatus()  # Not the thread's, which a finalizer must leave alone.
            _api.TF_DeleteSession(self.pointer, status)
            _api.TF_DeleteStatus(status)


class Session:
    """Runs the operations of `graph`, or of the default graph, and holds the values of its variables.

    `config` is a `ConfigProto` or its bytes. A `with` block makes the session and its graph the defaults,
    and closes the session at its end. Any number of threads may share one.
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if target:
            raise ValueError(f"Sessions run in this process only, so target must be '', but got {target!r}.")
        self.graph = get_default_graph() if graph is None else graph
        if not isinstance(self.graph, Graph) or self.graph.outermost is not self.graph:
            raise TypeError(f"A session needs a Graph that is not a function being traced, but got {self.graph!r}.")
        settings = _settled(config)
        options, serialized = Owned(api.TF_NewSessionOptions(), "TF_DeleteSessionOptions"), settings.SerializeToString()
        api.TF_SetConfig(options, serialized, len(serialized))
        self._handle: _Handle | None = _Handle(self._open(options))
        # Waking another thread costs more than a few ops do, but only another thread can be given up on.
        hint = protos.RunOptions(inter_op_thread_pool=_CALLING_THREAD).SerializeToString()
        self._light_options = None if settings.operation_timeout_in_ms else Buffer(hint)
        self._plans: dict[Any, tuple[Plan, int | None]] = {}
        self._closing = threading.Lock()
        self._blocks = contextlib.ExitStack()
        self.graph.sessions.add(self)

    @property
    def graph_def(self) -> Any:
        """The session's graph as a `GraphDef` message."""
        return self.graph.as_graph_def()

    def run(self, fetches: Any, feed_dict: Mapping[Any, Any] | None = None, options: Any = None) -> Any:
        """The values of `fetches` as arrays, nested as they are. An operation is run and gives `None`.

        Fetches and the keys of `feed_dict` may be given by name. `options` is a `RunOptions` with a time limit.
        """
        handle = self._handle or self._refuse()
        leaves, layout = ([fetches], None) if type(fetches) is GraphTensor else nest.take_apart(fetches)
        values = by_tensor(self.graph, feed_dict.items()) if feed_dict else _NO_FEEDS
        plan, usual = self._plan(leaves, values)
        chosen = usual if options is None else Buffer(protos.parsed(protos.RunOptions, options).SerializeToString())
        results = plan.run(handle.pointer, chosen, values)
        return results[0] if layout is None else layout.unflatten(results)

    def make_callable(self, fetches: Any, feed_list: Sequence[Any] | None = None) -> Callable[..., Any]:
        """A function that does what `run` does with less overhead. It takes a value for each key of `feed_list`."""
        if not isinstance(feed_list, list | tuple | None):
            raise TypeError(f"feed_list must be a list, but got {type(feed_list).__name__}.")
        keys = list(feed_list or ())
        leaves, layout = nest.take_apart(fetches)
        is_nested = nest.is_nested(fetches)
        plan, options = self._plan(leaves, self._all_fed(keys))

        def call(*arguments: Any) -> Any:
            handle = self._handle or self._refuse()
            if len(arguments) != len(keys):
                raise TypeError(f"This callable takes {len(keys)} values, but got {len(arguments)}.")
            values = by_tensor(self.graph, zip(keys, arguments, strict=True)) if keys else _NO_FEEDS
            results = plan.run(handle.pointer, options, values)
            return layout.unflatten(results) if is_nested else results[0]

        return call

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        """Starts a run that `partial_run` feeds and fetches bit by bit, and gives its handle.

        `fetches` and `feeds` name all that it will use. An operation among the fetches runs once its inputs are there.
        """
        handle = self._handle or self._refuse()
        plan, _ = self._plan(nest.flatten(fetches), self._all_fed([] if feeds is None else feeds))
        name = ctypes.c_char_p()
        api.TF_SessionPRunSetup(
            *(handle.pointer, plan.fed_ports, len(plan.fed), plan.output_ports, len(plan.outputs)),
            *(plan.target_pointers, len(plan.targets), ctypes.byref(name)),
        )
        text = (name.value or b"").decode()
        api.TF_DeletePRunHandle(name)
        return text

    def partial_run(self, handle: str, fetches: Any, feed_dict: Mapping[Any, Any] | None = None) -> Any:
        """Continues the run that `partial_run_setup` started. Each tensor is fed or fetched only once."""
        session = self._handle or self._refuse()
        if not isinstance(handle, str):
            raise TypeError(f"The handle is the string that partial_run_setup gave, but got {handle!r}.")
        leaves, layout = nest.take_apart(fetches)
        values = by_tensor(self.graph, (feed_dict or {}).items())
        plan, _ = self._plan(leaves, values)
        return layout.unflatten(plan.run_partly(session.pointer, handle.encode(), values))

    def list_devices(self) -> list[runtime.Device]:
        """Each device's `name`, `device_type` and `memory_limit_bytes`."""
        handle = self._handle or self._refuse()
        return runtime.read_devices(api.TF_SessionListDevices(handle.pointer))

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Self]:
        """A block in which this thread's `Tensor.eval` and `Operation.run` use this session."""
        stack = default_sessions.stack
        stack.append(self)
        try:
            yield self
        finally:
            # Interactive sessions are closed in any order, so this one need not be the last.
            del stack[max(index for index, each in enumerate(stack) if each is self)]

    def close(self) -> None:
        """Cancels the runs in flight and frees the session's state. Closing again does nothing."""
        with self._closing:
            handle, self._handle = self._handle, None
        if handle and api.is_releasing:
            api.TF_CloseSession(handle.pointer)

    def __enter__(self) -> Self:
        self._blocks.enter_context(self.graph.as_default())
        self._blocks.enter_context(self.as_default())
        return self

    def __exit__(self, *exception: object) -> None:
        self._blocks.close()
        self.close()

    def _open(self, options: Owned) -> int:
        """A new `TF_Session` on the graph."""
        return int(api.TF_NewSession(self.graph.owner, options))

    def _refuse(self) -> _Handle:
        raise RuntimeError("This session has been closed.")

    def _all_fed(self, keys: Any) -> dict[GraphTensor, None]:
        return dict.fromkeys(fed_tensors(self.graph, keys))

    def _plan(self, fetches: list[Any], fed: Mapping[GraphTensor, Any]) -> tuple[Plan, int | None]:
        """The plan for these fetches and fed tensors, and the address of its run options."""
        key = (frozenset(fed), *fetches)
        try:
            return self._plans[key]
        except (KeyError, TypeError):  # What cannot be hashed cannot be fetched, as the plan will say.
            pass
        plan = Plan(self.graph, fetches, fed)
        if len(self._plans) >= _MAX_PLANS:
            self._plans.clear()
        options = self._light_options.pointer if self._light_options and plan.is_light() else None
        self._plans[key] = plan, options
        return plan, options


class InteractiveSession(Session):
    """A session that is the default from when it is made until it is closed, as is its `graph` if one is given."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        if graph is not None:
            self._blocks.enter_context(graph.as_default())
        self._blocks.enter_context(self.as_default())

    def close(self) -> None:
        """Closes the session, which then stops being the default."""
        super().close()
        self._blocks.close()


def get_default_session() -> Session | None:
    """The session that `Tensor.eval` would use on this thread."""
    return default_sessions.stack[-1] if default_sessions.stack else None


def _settled(config: Any) -> Any:
    """The config to start with. The runtime sizes its shared thread pools once, for the whole process."""
    settings = protos.parsed(protos.ConfigProto, runtime.config if config is None else config)
    runtime.require_feasible(settings)
    threads = settings.intra_op_parallelism_threads
    if threads and not runtime.has_started():
        runtime.configure(intra_op_parallelism_threads=threads)
    elif threads and threads != runtime.config.intra_op_parallelism_threads:
        errors.warn(
            "intra_op_parallelism_threads is fixed by the first tensor or session of a process, so this session keeps "
            "that number. Set it earlier, with tf.config.threading.set_intra_op_parallelism_threads."
        )
    if settings.inter_op_parallelism_threads not in (0, runtime.config.inter_op_parallelism_threads):
        settings.use_per_session_threads = settings.inter_op_parallelism_threads > 0
    runtime.context()
    return settings
