"""`ImageDataGenerator`, and how it finds images in arrays, folders and tables."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kerasnet import config
from kerasnet.preprocessing.image.augmentation import Augmentation
from kerasnet.preprocessing.image.iterators import ArrayIterator, Batching, FileIterator, Files, Loading
from kerasnet.training.arrays import row_count
from kerasnet.utils.folders import class_folders, is_example, list_examples
from kerasnet_core import errors
from kerasnet_core.files import PathLike

__all__ = ["ImageDataGenerator"]

_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff")
_CLASS_MODES = ("categorical", "binary", "sparse")


class ImageDataGenerator(Augmentation):
    """Makes batches of images, each changed at random and then standardized.

    `rotation_range` and `shear_range` are degrees. A shift range is a share of the image if it is below 1, and
    else pixels; an integer `n` draws whole pixels below `n`, and a list one of its values. `zoom_range` is two
    factors, or their distance from 1. `fill_mode` is "nearest", "reflect", "wrap" or "constant" (`cval`), and
    `interpolation_order` is 0 (nearest) or 1 (linear). The featurewise options and `zca_whitening` need `fit`.

    What a `flow` method returns goes to a model's `fit`, and is also an endless iterator. With `save_to_dir` it
    writes each image that it makes. Its `subset` is "validation", the first `validation_split` of the images,
    or "training", the rest.
    """

    def _part(self, count: int, subset: str | None) -> slice:
        if config.one_of(subset, ("training", "validation", None), "subset") is None:
            return slice(None)
        boundary = int(count * (self.validation_split or 0))
        if subset == "validation" and not self.validation_split:
            raise ValueError("subset='validation' needs an ImageDataGenerator that has a validation_split.")
        return slice(boundary) if subset == "validation" else slice(boundary, None)

    def flow(
        self,
        x: Any,
        y: Any = None,
        batch_size: int = 32,
        shuffle: bool = True,
        sample_weight: Any = None,
        seed: int | None = None,
        save_to_dir: PathLike | None = None,
        save_prefix: str = "",
        save_format: str = "png",
        ignore_class_split: bool = False,
        subset: str | None = None,
    ) -> ArrayIterator:
        """Batches from an array `x` of 4 axes, or from a pair of that and a model's other inputs.

        Both subsets must have the same labels, unless `ignore_class_split` is set.
        """
        others = []
        if isinstance(x, tuple | list) and len(x) == 2 and np.ndim(x[0]) == 4:
            x, others = x[0], x[1] if isinstance(x[1], list) else [x[1]]
        x, *others = map(np.asarray, (x, *others))
        y, sample_weight = (None if values is None else np.asarray(values) for values in (y, sample_weight))
        if x.ndim != 4:
            raise ValueError(f"flow takes images of 4 axes, but got shape {x.shape}. x[..., None] adds a channel.")
        count = row_count([x, *others], y, sample_weight)
        part = self._part(count, subset)
        if subset and self.validation_split and y is not None and not ignore_class_split:
            training, validation = (np.unique(y[self._part(count, name)]) for name in ("training", "validation"))
            if not np.array_equal(training, validation):
                raise ValueError(
                    "The training and validation subsets have different labels. Shuffle the rows first, "
                    "or pass ignore_class_split=True."
                )
        batching = Batching(batch_size, shuffle, seed, save_to_dir, save_prefix, save_format)
        return ArrayIterator(self, x, others, y, sample_weight, part, batching)

    def flow_from_directory(
        self,
        directory: PathLike,
        target_size: Sequence[int] = (256, 256),
        color_mode: str = "rgb",
        classes: Iterable[str] | None = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
        save_to_dir: PathLike | None = None,
        save_prefix: str = "",
        save_format: str = "png",
        follow_links: bool = False,
        subset: str | None = None,
        interpolation: str = "nearest",
        keep_aspect_ratio: bool = False,
    ) -> FileIterator:
        """Batches from a folder that has a folder for each class, read with `load_img`. Each class is split alike.

        `class_mode` is "categorical" (one-hot), "binary" or "sparse" (numbers), "input" (the images again) or `None`.
        The result has `class_indices`, and `filenames` and `classes` in the order of `shuffle=False`.
        """
        config.one_of(class_mode, (*_CLASS_MODES, "input", None), "class_mode")
        names = list(() if classes is None else classes) or class_folders(directory)
        paths, labels = map(np.array, list_examples(directory, names, _SUFFIXES, follow_links))
        if absent := [name for name in names if not os.path.isdir(os.path.join(directory, name))]:
            errors.warn(f"{directory} has no folder for the classes {absent}.")
        by_class = np.split(np.arange(len(paths)), np.flatnonzero(np.diff(labels)) + 1)
        rows = np.concatenate([each[self._part(len(each), subset)] for each in by_class])
        print(f"Found {len(rows)} images belonging to {len(names)} classes.")
        filenames = [os.path.relpath(path, directory) for path in paths[rows].tolist()]
        return FileIterator(
            self,
            Files(directory, filenames, class_mode, labels[rows].astype(np.int32), _numbered(names)),
            Loading(color_mode, target_size, interpolation, keep_aspect_ratio),
            Batching(batch_size, shuffle, seed, save_to_dir, save_prefix, save_format),
        )

    def flow_from_dataframe(
        self,
        dataframe: Any,
        directory: PathLike | None = None,
        x_col: str = "filename",
        y_col: str | list[str] | None = "class",
        weight_col: str | None = None,
        target_size: Sequence[int] = (256, 256),
        color_mode: str = "rgb",
        classes: Iterable[Any] | None = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
        save_to_dir: PathLike | None = None,
        save_prefix: str = "",
        save_format: str = "png",
        subset: str | None = None,
        interpolation: str = "nearest",
        validate_filenames: bool = True,
    ) -> FileIterator:
        """Batches of the files that the column `x_col` names, from `directory` on, with labels from `y_col`.

        Beside the modes of `flow_from_directory`, "raw" gives the values of one or more columns as they are, and
        "multi_output" a list with one array for each. With "categorical", a cell may list several classes.
        `validate_filenames` leaves out, with a warning, rows that name no image file.
        """
        class_mode = "raw" if class_mode == "other" else class_mode  # Its name before Keras 2.3.
        config.one_of(class_mode, (*_CLASS_MODES, "raw", "multi_output", "input", None), "class_mode")
        targets: list[Any] = [] if class_mode in ("input", None) else y_col if isinstance(y_col, list) else [y_col]
        _check_columns(dataframe, [x_col, *targets, *filter(None, [weight_col])])
        folder = directory or ""
        frame = _rows_with_files(dataframe, x_col, folder) if validate_filenames else dataframe
        indices: dict[Any, int] = {}
        if class_mode in _CLASS_MODES:
            frame, indices = _rows_with_classes(frame, y_col, classes, class_mode)
        frame = frame.iloc[self._part(len(frame), subset)]
        labels: Any = None
        if class_mode in _CLASS_MODES:
            labels = [_class_numbers(cell, indices) for cell in frame[y_col]]
        elif targets:
            labels = frame[y_col].to_numpy() if class_mode == "raw" else [np.array(frame[c].tolist()) for c in targets]
        belonging = f" belonging to {len(indices)} classes" if indices else ""
        print(f"Found {len(frame)} {'' if validate_filenames else 'non-'}validated image filenames{belonging}.")
        weights = frame[weight_col].to_numpy() if weight_col else None
        return FileIterator(
            self,
            Files(folder, list(map(str, frame[x_col])), class_mode, labels, indices, weights),
            Loading(color_mode, target_size, interpolation),
            Batching(batch_size, shuffle, seed, save_to_dir, save_prefix, save_format),
        )


def _numbered(names: Iterable[Any]) -> dict[Any, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _check_columns(frame: Any, columns: list[Any]) -> None:
    for column in columns:
        if column not in frame.columns:
            raise KeyError(f"There is no column {column!r}. The columns are {list(frame.columns)}.")
        if (missing := frame[column].isna().to_numpy()).any():
            raise ValueError(f"The column {column!r} has no value in row {missing.argmax()}. Use fillna or dropna.")


def _rows_with_files(frame: Any, column: str, directory: PathLike) -> Any:
    paths = [os.path.join(directory, str(name)) for name in frame[column]]
    is_found = np.array([is_example(path, _SUFFIXES) and os.path.isfile(path) for path in paths], bool)
    if not is_found.all():
        problem = f"{(~is_found).sum()} rows of {column!r} name no image file, such as {paths[is_found.argmin()]!r}."
        if not is_found.any():
            raise ValueError(f"{problem} Check directory, and that the names have their suffix.")
        errors.warn(f"{problem} They are left out.")
    return frame[is_found]


def _listed(cell: Any) -> Sequence[Any]:
    return cell if isinstance(cell, list | tuple) else [cell]


def _rows_with_classes(frame: Any, column: Any, classes: Any, class_mode: str | None) -> tuple[Any, dict[Any, int]]:
    """The rows that have one of `classes`, or all rows, and the number of each class."""
    if isinstance(column, list):
        raise ValueError(f"class_mode={class_mode!r} takes one column. For several use 'raw' or 'multi_output'.")
    cells = frame[column].tolist()
    if class_mode != "categorical" and any(isinstance(cell, list | tuple) for cell in cells):
        raise ValueError(f"The column {column!r} holds lists of classes, which need class_mode='categorical'.")
    if classes is None:
        indices = _numbered(sorted({name for cell in cells for name in _listed(cell)}))
    else:
        indices = _numbered(classes)
        frame = frame[np.array([any(name in indices for name in _listed(cell)) for cell in cells], bool)]
    if class_mode == "binary" and len(indices) != 2:
        raise ValueError(f"class_mode='binary' needs 2 classes, but there are {len(indices)}: {list(indices)[:8]}.")
    return frame, indices


def _class_numbers(cell: Any, indices: dict[Any, int]) -> int | list[int]:
    return [indices[name] for name in cell if name in indices] if isinstance(cell, list | tuple) else indices[cell]
