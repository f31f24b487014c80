"""PhysioNet's motor-imagery EEG, cut into trials."""

import mne
import numpy as np

from qstudy.config.datasets import Eeg
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import Arrays, save_arrays
from qstudy.data.formats.parts import Conversion, Part, Paths, reading

CUES = {"T1": 1, "T2": 2}  # left and right fist, in runs 4, 8 and 12; T0 is rest
FIRST_SECOND, LAST_SECOND = 1.0, 4.1  # after the cue


def _trials(path: StrPath, dataset: Eeg) -> Part:
    """In millivolts. A trial that the end of its run cuts short is dropped."""
    with reading(path), mne.use_log_level("error"):
        run = mne.io.read_raw_edf(path, preload=True).resample(dataset.rate)
        if dataset.band:  # on the whole run, so that no trial has a filter's edge in it
            run.filter(*dataset.band)
        events, _ = mne.events_from_annotations(run, CUES)
        trials = mne.Epochs(run, events, None, FIRST_SECOND, LAST_SECOND, None, preload=True)
        return 1000 * trials.get_data().astype(np.float32), trials.events[:, 2] - 1


def eeg_trials(paths: Paths, dataset: Eeg) -> Arrays:
    trials, labels = zip(*(_trials(path, dataset) for path in paths.values()), strict=True)
    subjects = [int(name[1:4]) for name in paths]
    return {
        "inputs": np.concatenate(trials)[..., None],
        "labels": np.concatenate(labels).astype(np.int64),
        "groups": np.repeat(subjects, [*map(len, labels)]),
        "classes": np.array(dataset.class_names),
    }


def convert(dataset: Eeg, job: Conversion) -> None:
    save_arrays(job.target, eeg_trials(job.paths, dataset))
