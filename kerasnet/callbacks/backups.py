"""Going on with a `fit` that was cut short, exactly where its last backup was taken."""

import contextlib
import math
import os
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from kerasnet.callbacks import callback_states, random_state
from kerasnet.callbacks.callback import Callback, Plan
from kerasnet.callbacks.intervals import Periodic, checked_interval
from kerasnet.distribute import announce, chief_only
from kerasnet.optimizers import Optimizer
from kerasnet.saving.object_graphs import StoredGraph, graph_of
from kerasnet.saving.state_files import DamagedFileError, in_memory, read_state, reporting_damage, write_state
from kerasnet.variables import found_in
from kerasnet_core import errors
from kerasnet_core.files import PathLike

__all__ = ["BackupAndRestore"]

_POSITION = ("epoch", "step", "seed")


class _Training(NamedTuple):
    """What a backup holds apart from the state of callbacks. The names are part of the format."""

    classes: list[str]
    objects: list[Any]
    position: dict[str, int]
    steps: int | None
    is_stopped: bool
    random: dict[str, Any]

    @classmethod
    def checked(cls, random: Any, **others: Any) -> "_Training":
        training = cls(random=in_memory(random), **others)
        counts = [*(training.position[key] for key in _POSITION), training.steps or 0]
        are_counts = all(isinstance(count, Integral) and 0 <= int(count) < 2**63 for count in counts)
        if not are_counts or training.position["step"] > (training.steps or math.inf):
            raise ValueError("its epoch, step or seed is out of range")
        if not isinstance(training.is_stopped, bool):
            raise ValueError("it does not say whether the run had stopped")
        random_state.check(training.random)
        return training


class BackupAndRestore(Periodic):
    """Keeps a backup of the whole run in `backup_dir`. A `fit` that finds one there goes on from it.

    A backup is taken after each epoch, or every `save_freq` batches. `double_checkpoint` also keeps the one
    before, in case the disk damages the latest. With `delete_checkpoint`, both go when training ends well.
    """

    _runs_last = True  # A backup holds what the others made of an epoch, and outlasts their `on_train_begin`.

    def __init__(
        self,
        backup_dir: PathLike,
        save_freq: int | str = "epoch",
        double_checkpoint: bool = False,
        delete_checkpoint: bool = True,
    ) -> None:
        if not isinstance(backup_dir, str | os.PathLike) or not os.fspath(backup_dir):
            raise ValueError(f"backup_dir must be the path of a folder, but got {backup_dir!r}.")
        self.backup_dir = os.fspath(backup_dir)
        self.save_freq = checked_interval(save_freq, "save_freq")
        self.double_checkpoint = double_checkpoint
        self.delete_checkpoint = delete_checkpoint
        self._callbacks: Sequence[Callback] = ()
        self._rehearse: Callable[[], None] | None = None
        self._restore_again: Callable[[], None] | None = None
        self._is_due = self._is_latest_damaged = False

    @property
    def _interval(self) -> Any:
        return self.save_freq

    def _expect(self, plan: Plan) -> None:
        if plan.rehearse is not None:
            self._callbacks, self._rehearse = plan.callbacks, plan.rehearse

    def on_train_begin(self, logs: Any = None) -> None:
        rehearse, self._rehearse = self._rehearse, None  # It holds the data.
        if rehearse is None:
            raise ValueError("BackupAndRestore only works in fit. In a loop of your own, use tf.train.Checkpoint.")
        self._batches, self._batches_of_epoch, self._is_due, self._restore_again = 0, 0, False, None
        if found := self._read():
            self._resume(*found, rehearse)
        else:
            # There is no progress to keep yet, but a log that is appended to must know where this run's rows start.
            self._write({"callbacks": callback_states.capture(self._callbacks), "training": None})

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        # In mid-epoch the other callbacks have just begun this epoch a second time, and may have lowered the rate.
        restore, self._restore_again = self._restore_again, None
        if restore is not None:
            restore()

    def _on_interval(self, batch: int, logs: Any) -> None:
        # An epoch that has no batch left is backed up once its end has been seen, so that a resumed run has that too.
        self._is_due = self.model.stop_training or batch + 1 == self.params["steps"]
        if not self._is_due:
            self._back_up()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.save_freq == "epoch" or self._is_due:
            self._is_due = False
            self._back_up()

    def on_train_end(self, logs: Any = None) -> None:
        self._callbacks, self._restore_again = (), None
        if self.delete_checkpoint:
            self._delete()

    # What a backup holds.

    def _back_up(self) -> None:
        model, position = self.model, self.model._fit_position
        training = _Training(
            self._classes(),
            graph_of(self._objects(position.step)),
            {key: getattr(position, key) for key in _POSITION},
            self.params["steps"],
            bool(model.stop_training),
            random_state.capture(),
        )
        self._write({"callbacks": callback_states.capture(self._callbacks), "training": training._asdict()})

    def _objects(self, step: int) -> dict[str, Any]:
        model = self.model
        counters = {"train": model.train_counter, "test": model.test_counter}
        return {"model": model, "counters": counters, "metrics": model.metrics if step else []}

    def _classes(self) -> list[str]:
        return [type(each).__name__ for each in (*self.model.layers, *found_in(self.model, Optimizer))]

    def _resume(self, path: Path, backup: Any, rehearse: Callable[[], None]) -> None:
        with reporting_damage(path, "backup"):
            states = callback_states.checked(self._callbacks, backup["callbacks"])
            training = None if backup["training"] is None else _Training.checked(**backup["training"])
        if training is None:
            callback_states.restore(self._callbacks, states)
            return
        epoch, step, seed = (training.position[key] for key in _POSITION)
        self._require_same_model(StoredGraph(training.objects, path, "backup"), training.classes, step, rehearse)

        def restore() -> None:
            StoredGraph(training.objects, path, "backup").restore(self._objects(step))
            random_state.restore(training.random)
            callback_states.restore(self._callbacks, states)

        restore()
        position = self.model._fit_position
        position.epoch, position.step, position.seed = epoch, step, seed
        self.model.stop_training = training.is_stopped
        if step and training.steps != self.params["steps"]:
            errors.warn(
                f"The backup's epochs had {training.steps} steps, unlike these, so epoch {epoch + 1} starts over."
            )
            position.step = 0
        self._restore_again = restore if step else None
        if self.params["verbose"]:
            where = f"step {position.step} of epoch {epoch + 1}" if position.step else f"epoch {epoch}"
            announce(f"Resuming after {where}, from the backup in {self.backup_dir}.")

    def _require_same_model(self, stored: StoredGraph, classes: Any, step: int, rehearse: Callable[[], None]) -> None:
        rehearse()
        try:
            if classes != self._classes():
                raise ValueError(f"It has {classes}, and this one has {self._classes()}.")
            stored.require_exact_match(self._objects(step))
        except ValueError as error:
            raise ValueError(
                f"The backup in {self.backup_dir!r} is of another model. {error} "
                "Choose another backup_dir, or delete that one to start anew."
            ) from None

    # Everything that touches the disk.

    def _files(self) -> tuple[Path, Path]:
        return Path(self.backup_dir, "latest.backup"), Path(self.backup_dir, "previous.backup")

    def _read(self) -> tuple[Path, Any] | None:
        paths = [path for path in self._files() if path.exists()]
        for path in paths:
            try:
                return path, read_state(path, "backup")
            except DamagedFileError as error:
                if path == paths[-1]:
                    raise DamagedFileError(f"{error} Delete it to start anew.") from None
                errors.warn(f"{error} The backup before it takes its place.")
                self._is_latest_damaged = True
        return None

    @chief_only
    def _write(self, backup: dict[str, Any]) -> None:
        latest, previous = self._files()
        latest.parent.mkdir(parents=True, exist_ok=True)
        if self.double_checkpoint and latest.exists() and not self._is_latest_damaged:
            latest.replace(previous)
        write_state(latest, "backup", backup)
        self._is_latest_damaged = False

    @chief_only
    def _delete(self) -> None:
        for path in reversed(self._files()):
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # The folder stays if it holds anything else.
            os.rmdir(self.backup_dir)
