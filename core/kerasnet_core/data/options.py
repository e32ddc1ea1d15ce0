"""Settings that hold for a whole pipeline."""

from dataclasses import asdict, dataclass, field
from typing import Any

from kerasnet_core.capi import protos, runtime

_, _, _OptionsProto = protos.declare(
    DataThreadingOptions="int32 max_intra_op_parallelism = 1; int32 private_threadpool_size = 2",
    DataAutotuneOptions="bool enabled = 1; int32 cpu_budget = 2; int64 ram_budget = 3",
    DataOptions="bool deterministic = 1; DataThreadingOptions threading = 5; DataAutotuneOptions autotune = 7",
)


@dataclass(slots=True)
class ThreadingOptions:
    """The size of a thread pool for this pipeline alone, and the most threads that one of its ops may use."""

    private_threadpool_size: int | None = None
    max_intra_op_parallelism: int | None = None


@dataclass(slots=True)
class AutotuneOptions:
    """Whether `AUTOTUNE` values are tuned while the pipeline runs, and within how many cores and bytes."""

    enabled: bool | None = None
    cpu_budget: int | None = None
    ram_budget: int | None = None


@dataclass(slots=True)
class Options:
    """For `Dataset.with_options`. `deterministic=False` lets parallel stages give elements as they are ready.

    `None` leaves a setting as it is. Setting one that is not listed here raises `AttributeError`.
    """

    deterministic: bool | None = None
    threading: ThreadingOptions = field(default_factory=ThreadingOptions)
    autotune: AutotuneOptions = field(default_factory=AutotuneOptions)

    @property
    def experimental_deterministic(self) -> bool | None:
        """The older name of `deterministic`."""
        return self.deterministic

    @experimental_deterministic.setter
    def experimental_deterministic(self, value: bool | None) -> None:
        self.deterministic = value


def serialized(options: Options) -> bytes:
    if not isinstance(options, Options):
        raise TypeError(f"Expected data.Options, but got {type(options).__name__}.")
    runtime.require_count("private_threadpool_size", options.threading.private_threadpool_size or 0)
    return bytes(_OptionsProto(**asdict(options)).SerializeToString())


def parsed(message: bytes) -> Options:
    def fields(proto: Any) -> dict[str, Any]:
        return {descriptor.name: value for descriptor, value in proto.ListFields()}

    proto = _OptionsProto.FromString(message)
    groups = ThreadingOptions(**fields(proto.threading)), AutotuneOptions(**fields(proto.autotune))
    return Options(fields(proto).get("deterministic"), *groups)
