"""This process as one worker of a cluster, on the runtime's own gRPC server and collective ops."""

import atexit
import contextlib
import json
import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kerasnet_core import dtypes, errors
from kerasnet_core.capi import protos, runtime
from kerasnet_core.capi.binding import api, declare
from kerasnet_core.dispatch import apply
from kerasnet_core.ops import array
from kerasnet_core.tensor import Tensor

declare("void TFE_EnableCollectiveOps(ptr, str, size, status)")

*_, ServerDef = protos.declare(
    JobDef="string name = 1; map<int32, string> tasks = 2",
    ClusterDef="repeated JobDef job = 1",
    ServerDef="ClusterDef cluster = 1; string job_name = 2; int32 task_index = 3;"
    "ConfigProto default_session_config = 4; string protocol = 5",
)

_JOBS = ("chief", "worker")
_GROUP_KEY = 1
_PARTING_SECONDS = 0.3


@dataclass
class Cluster:
    """`jobs` has the addresses of each job's tasks, and this process is task `index` of `job`."""

    jobs: dict[str, list[str]]
    job: str
    index: int
    timeout_seconds: float

    @classmethod
    def from_tf_config(cls, text: str, timeout_seconds: float) -> "Cluster":
        """The cluster that `text`, the JSON of a `TF_CONFIG` variable, describes."""
        try:
            settings = json.loads(text)
            jobs, task = settings["cluster"], settings["task"]
            cluster = cls({job: list(jobs[job]) for job in jobs}, task["type"], int(task["index"]), timeout_seconds)
        except (ValueError, KeyError, TypeError):
            example = {"cluster": {"worker": ["host0:2222", "host1:2222"]}, "task": {"type": "worker", "index": 0}}
            raise ValueError(f"TF_CONFIG should look like {json.dumps(example)}, but is {text}") from None
        if other := set(cluster.jobs) - set(_JOBS):
            raise ValueError(f"TF_CONFIG names the job {other.pop()!r}. Only 'chief' and 'worker' are supported.")
        if not 0 <= cluster.index < len(cluster.jobs.get(cluster.job, ())):
            raise ValueError(f"TF_CONFIG makes this process {cluster.job} {cluster.index}, which its cluster lacks.")
        return cluster

    @property
    def tasks(self) -> list[tuple[str, int]]:
        """The job and index of every worker. The first is the chief."""
        return [(job, index) for job in _JOBS for index in range(len(self.jobs.get(job, ())))]

    @property
    def rank(self) -> int:
        """This process's place among `tasks`."""
        return self.tasks.index((self.job, self.index))

    def join(self) -> None:
        """Starts the server together with the runtime. It has no authentication and listens on every interface."""
        if runtime.has_started():
            raise RuntimeError("Make the MultiWorkerMirroredStrategy first, before any tensor, layer or Dataset.")
        runtime.when_starting.append(self._serve)

    def _serve(self, context: int) -> None:
        config = protos.parsed(protos.ConfigProto, runtime.config)
        config.experimental.collective_group_leader = "/job:{}/replica:0/task:{}".format(*self.tasks[0])
        jobs = [{"name": job, "tasks": dict(enumerate(addresses))} for job, addresses in self.jobs.items()]
        server = ServerDef(
            cluster={"job": jobs},
            job_name=self.job,
            task_index=self.index,
            default_session_config=config,
            protocol="grpc",
        ).SerializeToString()
        api.TFE_EnableCollectiveOps(context, server, len(server))
        # A collective ends here once its last answer is queued, and exiting at once would cut that answer off.
        atexit.register(time.sleep, _PARTING_SECONDS)

    @contextlib.contextmanager
    def explaining_losses(self) -> Iterator[None]:
        """Says plainly what a failure of a collective in this block means."""
        try:
            yield
        except (
            errors.UnavailableError,
            errors.DeadlineExceededError,
            errors.AbortedError,
            errors.CancelledError,
        ) as error:
            raise type(error)(
                f"This worker ({self.job} {self.index}) lost another worker, which has ended or did not answer within "
                f"{self.timeout_seconds:g} seconds. Start all of them again; with BackupAndRestore the job goes on. "
                f"The runtime said: {str(error).splitlines()[0]}"
            ) from None

    def sum(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """The sum of each tensor over the workers, which must all call this in one order with like shapes.

        The tensors travel packed, in one buffer for each type.
        """
        sums = list(tensors)
        for dtype in dict.fromkeys(map(_wire_type, tensors)):
            places = [place for place, tensor in enumerate(tensors) if _wire_type(tensor) is dtype]
            flat = [array.reshape(array.cast(tensors[place], dtype), [-1]) for place in places]
            sizes = [part.shape[0] for part in flat]
            parts = array.split(self._sum_buffer(array.concat(flat, 0)), sizes)
            for place, part in zip(places, parts, strict=True):
                sums[place] = array.cast(array.reshape(part, tensors[place].shape), tensors[place].dtype)
        return sums

    def _sum_buffer(self, buffer: Tensor) -> Tensor:
        # The runtime ties a key to one shape. Workers may trace at different moments, so keys cannot be counted off.
        key = zlib.crc32(f"{buffer.dtype.name}{buffer.shape}".encode()) >> 1
        attrs = {"merge_op": "Add", "final_op": "Id", "timeout_seconds": self.timeout_seconds}
        return apply("CollectiveReduceV2", buffer, len(self.tasks), _GROUP_KEY, key, [], name=None, **attrs)


def _wire_type(tensor: Tensor) -> dtypes.DType:
    if not tensor.dtype.is_floating:
        return dtypes.int64
    return dtypes.float64 if tensor.dtype is dtypes.float64 else dtypes.float32
