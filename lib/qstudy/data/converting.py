"""From a data set's files to its one HDF5 file."""

from typing import Any

from qstudy.config.own_data import OwnData
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import save_arrays
from qstudy.data.formats.parts import Paths, reading
from qstudy.errors import QStudyError


def convert(dataset: Any, paths: Paths, target: StrPath, threads: int = 1) -> None:
    if isinstance(dataset, OwnData):
        return _convert_own(dataset, target, threads)
    classes, first = dataset.class_names, next(iter(paths.values()), "")
    # Imported here, so that a job loads only the libraries of its own format.
    with reading(first if len(paths) == 1 else f"the files of {dataset.kind}"):
        match dataset.kind:
            case "coco":
                from qstudy.data.formats.coco import convert_coco

                return convert_coco(paths, dataset.size, dataset.label, target, threads)
            case "digits":
                from qstudy.data.formats.digits import digits

                arrays = digits()
            case "cifar10":
                from qstudy.data.formats.cifar import cifar10

                arrays = cifar10(first, classes)
            case "mnist" | "fashion_mnist":
                from qstudy.data.formats.idx import idx_images

                arrays = idx_images(paths, classes)
            case "eeg":
                from qstudy.data.formats.eeg import eeg_trials

                arrays = eeg_trials(paths, dataset.rate, classes)
            case "imdb" | "sst2":
                from qstudy.data.formats.reviews import imdb, sst2

                arrays = (imdb if dataset.kind == "imdb" else sst2)(first, classes)
    save_arrays(target, arrays)


def _convert_own(dataset: Any, target: StrPath, threads: int) -> None:
    try:
        with reading(dataset.path):
            match dataset.kind:
                case "table":
                    from qstudy.data.formats.table import table_arrays

                    save_arrays(target, table_arrays(dataset))
                case "arrays":
                    from qstudy.data.formats.arrays import user_arrays

                    save_arrays(target, user_arrays(dataset))
                case "images":
                    from qstudy.data.formats.folder import convert_folder

                    convert_folder(dataset, target, threads)
    except QStudyError as error:
        if str(dataset.path) in str(error):
            raise
        raise type(error)(f"{dataset.path}: {error}") from None
