"""`tf.train.Checkpoint` and `CheckpointManager`, for hand-written training loops."""

import dataclasses
import json
import os
import time
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from kerasnet.saving.modules import Module
from kerasnet.saving.object_graphs import CONTAINERS, STATEFUL, Restoration, children_of, graph_of, listed
from kerasnet.saving.state_files import check_header, damaged, header, read_state, write_state
from kerasnet_core import errors
from kerasnet_core.dispatch import executing_eagerly
from kerasnet_core.files import PathLike, replacing
from kerasnet_core.variable import Variable

__all__ = ["Checkpoint", "CheckpointManager", "latest_checkpoint"]

_SUFFIX = ".kerasnet"
_INDEX = "checkpoint"


class LoadStatus:
    """What `restore` and `read` return. Stored values that never find a variable are reported by a warning."""

    def __init__(self, checkpoint: "Checkpoint", restoration: Restoration | None, path: str = "") -> None:
        self._checkpoint = checkpoint
        self._restoration = restoration
        self._report = restoration and weakref.finalize(restoration, _report_unused, restoration.unused, path)

    def expect_partial(self) -> Self:
        """Says that values may be left over, so that there is no warning."""
        if self._report:
            self._report.detach()
        return self

    def assert_existing_objects_matched(self) -> Self:
        """Raises `AssertionError` if a variable that exists by now has not been restored."""
        self._require_all_restored()
        return self

    def assert_consumed(self) -> Self:
        """Also raises `AssertionError` if a stored value has not found its variable yet."""
        if unused := list(self._require_all_restored().unused.values()):
            raise AssertionError(f"The checkpoint has a value for {listed(unused)}, but there is no such variable yet.")
        return self

    def _require_all_restored(self) -> Restoration:
        if self._restoration is None:
            raise AssertionError("Nothing was restored, because the path was None.")
        if lacking := [name for name in self._restoration.unrestored(self._checkpoint) if name != "save_counter"]:
            raise AssertionError(f"The checkpoint gave no value to {listed(lacking)}.")
        return self._restoration


def _report_unused(unused: dict[int, str], path: str) -> None:
    if names := [name for name in unused.values() if name != "save_counter"]:
        advice = "If that is intended, call expect_partial() on what restore returns."
        warnings.warn(f"No variable took the value of {listed(names)} in {path!r}. {advice}", stacklevel=1)


class Checkpoint(Module):
    """Saves and restores the variables under its attributes, which are the keyword arguments and any set later.

    Each is a variable, model, layer, optimizer, metric, random generator, `Module` or `Checkpoint`, or a list or
    dict of those. What `root` holds is stored as if it had been passed by name. TensorFlow cannot read the files.
    """

    def __init__(self, root: Any = None, **objects: Any) -> None:
        super().__init__()
        for name, value in objects.items():
            _require_state(name, value)
        if root is not None:
            _require_state("root", root)
            named = {} if isinstance(root, Variable) else children_of(root)
            if clashes := [name for name in objects if named.get(name, objects[name]) is not objects[name]]:
                raise ValueError(f"root already has something else named {clashes[0]!r}. Choose another keyword.")
        vars(self).update(objects, root=root)

    @property
    def save_counter(self) -> Variable:
        """An int64 variable: how often `save` has been called. It is saved and restored too."""
        if "save_counter" not in vars(self):
            vars(self)["save_counter"] = Variable(0, trainable=False, name="save_counter", dtype="int64")
        counter: Variable = vars(self)["save_counter"]
        return counter

    def _stored_children(self) -> dict[str, Any]:
        own = dict(vars(self))
        root = own.get("root")
        return own if root is None or isinstance(root, Variable) else children_of(own.pop("root")) | own

    def write(self, file_prefix: PathLike, options: None = None) -> str:
        """Writes the file `file_prefix` + ".kerasnet" and nothing else. Returns the prefix."""
        _require_plain_call("write", options)
        prefix = os.fspath(file_prefix)
        Path(prefix + _SUFFIX).parent.mkdir(parents=True, exist_ok=True)
        write_state(prefix + _SUFFIX, "checkpoint", graph_of(self))
        return prefix

    def save(self, file_prefix: PathLike, options: None = None) -> str:
        """Writes under `file_prefix` and the next number, as its folder's latest. Returns the path for `restore`."""
        folder, name = os.path.split(os.fspath(file_prefix))
        index = _Index.read(folder)
        path = self._write_numbered(os.path.join(folder, name), None, options)
        index.latest = os.path.basename(path)
        index.write(folder)
        return path

    def _write_numbered(self, prefix: str, number: int | None, options: None) -> str:
        _require_plain_call("save", options)
        count = int(self.save_counter.assign_add(1))
        try:
            return self.write(f"{prefix}-{count if number is None else number}")
        except BaseException:
            self.save_counter.assign_sub(1)
            raise

    def read(self, save_path: PathLike | None, options: None = None) -> LoadStatus:
        """Restores what `write` wrote. With `None`, nothing is restored.

        Variables that do not exist yet get their values when their layer or optimizer is built, or when they
        become an attribute of their `Module`. If any value does not fit its variable, none is assigned.
        """
        _require_plain_call("restore", options)
        if save_path is None:
            return LoadStatus(self, None)
        path = _file_of(os.fspath(save_path))
        restoration = Restoration(read_state(path, "checkpoint"), path, "checkpoint")
        restoration.restore(self)
        return LoadStatus(self, restoration, path)

    def restore(self, save_path: PathLike | None, options: None = None) -> LoadStatus:
        """`read`, for what `save` wrote: the numbering goes on from there."""
        _ = self.save_counter
        return self.read(save_path, options)

    def sync(self) -> None:
        """Returns at once, since a save is complete when it returns."""


def _require_state(name: str, value: Any) -> None:
    if isinstance(value, CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            _require_state(name, item)
    elif not isinstance(value, STATEFUL):
        raise ValueError(
            f"A checkpoint holds variables, models, layers, optimizers, metrics, random generators and modules, but "
            f"{name!r} has a {type(value).__name__}, which is not supported. Keep a number in a tf.Variable."
        )


def _require_plain_call(method: str, options: Any) -> None:
    if options is not None:
        raise ValueError("Checkpoint options are not supported. Leave out `options`.")
    if not executing_eagerly():
        raise errors.OperatorNotAllowedInGraphError(f"A checkpoint's {method} must be called outside any graph.")


def _file_of(prefix: str) -> str:
    path = prefix if prefix.endswith(_SUFFIX) and not os.path.exists(prefix + _SUFFIX) else prefix + _SUFFIX
    if os.path.isfile(path):
        return path
    if os.path.exists(f"{prefix}.index"):
        raise ValueError(f"{prefix!r} is in TensorFlow's format, which is not supported. Move it by save_weights.")
    advice = " For the newest one in a folder, pass latest_checkpoint(folder)." if os.path.isdir(prefix) else ""
    raise errors.NotFoundError(f"There is no checkpoint {prefix!r}.{advice}")


@dataclasses.dataclass
class _Index:
    """A folder's newest checkpoint, and the times of those that a manager may delete, oldest first."""

    latest: str | None = None
    managed: dict[str, float] = dataclasses.field(default_factory=dict)
    last_preserved: float = dataclasses.field(default_factory=time.time)

    @classmethod
    def read(cls, folder: PathLike, name: str = _INDEX) -> "_Index":
        path = Path(folder, f"{name}.json")
        if not path.exists():
            return cls()
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise damaged(path, "checkpoint index", error) from None
        check_header(document, "checkpoint index", path)
        try:
            managed = {each: float(moment) for each, moment in document["managed"].items()}
            index = cls(document["latest"], managed, float(document["last_preserved"]))
            if any(os.sep in each for each in (index.latest or "", *managed)):
                raise ValueError("it names a file in another folder")
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(path, "checkpoint index", error) from None
        return index

    def write(self, folder: PathLike) -> None:
        with replacing(Path(folder, f"{_INDEX}.json")) as temporary:
            temporary.write_text(json.dumps(header("checkpoint index") | dataclasses.asdict(self), indent=2) + "\n")


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The path of the checkpoint last saved in a folder, or `None`. `latest_filename` is its index, without ".json"."""
    latest = _Index.read(checkpoint_dir, latest_filename or _INDEX).latest
    if latest is None:
        if Path(checkpoint_dir, latest_filename or _INDEX).is_file():
            errors.warn(f"The checkpoints in {os.fspath(checkpoint_dir)!r} are TensorFlow's, which is not supported.")
        return None
    path = os.path.join(checkpoint_dir, latest)
    if not os.path.isfile(path + _SUFFIX):
        errors.warn(f"The latest checkpoint, {path!r}, has been deleted.")
        return None
    return path


class CheckpointManager:
    """Saves `checkpoint` in `directory` under `checkpoint_name` and a number, and keeps the last `max_to_keep`.

    With `None` it keeps all. One in `keep_checkpoint_every_n_hours` stays for good. With `checkpoint_interval`,
    `save` only saves once the variable `step_counter` has gone that far past the last save, or at first past
    `last_checkpoint_step`. `init_fn` is what `restore_or_initialize` calls if there is nothing to restore.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if not isinstance(checkpoint, Checkpoint):
            raise TypeError(f"Expected a Checkpoint, such as Checkpoint(model=model), but got {checkpoint!r}.")
        if max_to_keep is not None and max_to_keep < 1:
            raise ValueError(f"max_to_keep must be at least 1, or None to keep all, but got {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("checkpoint_interval counts the steps of step_counter, so pass that too.")
        if os.sep in checkpoint_name:
            raise ValueError(f"checkpoint_name is a name within the directory, but got {checkpoint_name!r}.")
        self.checkpoint = checkpoint
        self.directory = os.fspath(directory)
        self.checkpoint_interval = checkpoint_interval
        self._max_to_keep = max_to_keep
        self._hours = keep_checkpoint_every_n_hours
        self._name = checkpoint_name
        self._step_counter = step_counter
        self._init_fn = init_fn
        self._last_step = last_checkpoint_step
        self._index = _Index.read(directory)

    @property
    def latest_checkpoint(self) -> str | None:
        """The path of the newest checkpoint, or `None`."""
        return latest_checkpoint(self.directory)

    @property
    def checkpoints(self) -> list[str]:
        """The paths that count towards `max_to_keep`, oldest first."""
        return [os.path.join(self.directory, name) for name in self._index.managed]

    def save(self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None) -> str | None:
        """Saves under `checkpoint_number`, or else `save_counter`. Returns the path, or `None` if it is too soon."""
        step = self._step()
        if step is not None and self._last_step is not None:
            wait = (self.checkpoint_interval or 0) if check_interval else 0
            if step == self._last_step or (wait and step < self._last_step + wait):
                return None
        number = None if checkpoint_number is None else int(checkpoint_number)
        path = self.checkpoint._write_numbered(os.path.join(self.directory, self._name), number, options)
        self._last_step = step
        name = self._index.latest = os.path.basename(path)
        self._index.managed.pop(name, None)
        self._index.managed[name] = time.time()
        expired = self._expire()
        self._index.write(self.directory)  # First, so that the index never names a file that is gone.
        for each in expired:
            Path(self.directory, each + _SUFFIX).unlink(missing_ok=True)
        return path

    def _step(self) -> int | None:
        return None if self.checkpoint_interval is None or self._step_counter is None else int(self._step_counter)

    def _expire(self) -> list[str]:
        index, expired = self._index, []
        for name in list(index.managed)[: -self._max_to_keep] if self._max_to_keep else ():
            saved_at = index.managed.pop(name)
            if self._hours and saved_at - index.last_preserved >= self._hours * 3600:
                index.last_preserved = saved_at
            else:
                expired.append(name)
        return expired

    def restore_or_initialize(self) -> str | None:
        """Restores the latest checkpoint and returns its path. Without one, calls `init_fn` and returns `None`."""
        if (path := self.latest_checkpoint) is not None:
            self.checkpoint.restore(path)
            self._last_step = self._step()
        elif self._init_fn is not None:
            self._init_fn()
        return path

    def sync(self) -> None:
        """Returns at once, since a save is complete when it returns."""
