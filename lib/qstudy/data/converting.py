"""From a data set's files to its one HDF5 file."""

from importlib import import_module

from qstudy.config.data_forms import Dataset
from qstudy.config.own_data import OwnData
from qstudy.core.files import StrPath
from qstudy.data.formats.parts import Conversion, Paths, reading
from qstudy.errors import QStudyError


def convert(
    dataset: Dataset, paths: Paths, target: StrPath, threads: int = 1, task: str = "classification"
) -> None:
    """Write the file that docs/formats.md describes.

    Args:
        dataset: Its settings.
        paths: The downloads of a published data set, by their official names.
        target: The file to write.
        threads: How many decode images.
        task: With "regression" the file has `targets`, and no `labels` or `classes`.
    """
    if task not in dataset.tasks:
        raise QStudyError(f"this data set is for {' or '.join(dataset.tasks)}, not for {task}")
    reader = import_module(f"qstudy.data.formats.{dataset.reader}")
    files = [dataset.path] if isinstance(dataset, OwnData) else [*paths.values()]
    try:
        with reading(files[0] if len(files) == 1 else "the data set's files"):
            reader.convert(dataset, Conversion(paths, target, threads, task))
    except QStudyError as error:
        if isinstance(dataset, OwnData) and str(dataset.path) not in str(error):
            raise type(error)(f"{dataset.path}: {error}") from None
        raise
