"""Finds the columns that give the label away, even where a few of their cells are imperfect.

Each function takes rows x columns, with categories as numbers and NaN for a gap.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
LEAST_ROWS = 10  # in fewer, a column may count up or match the label by chance
_FEW_VALUES = 20  # a target with no more is also compared as classes are
_IDENTIFIER = (
    r"(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|unnamed:? 0|#|(row|serial)[ _.-]?(no|number)?"
)


def is_constant(columns: Floats) -> Flags:
    return ~(np.fmin.reduce(columns) < np.fmax.reduce(columns))


def is_named_as_identifier(name: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name).lower()
    return bool(re.fullmatch(_IDENTIFIER, name))


def is_row_number(columns: Floats, names: Sequence[str]) -> Flags:
    """In a file that is or was sorted by class, such a column gives the label away."""
    rows, found = len(columns), np.zeros(columns.shape[1], bool)
    is_named = np.array([*map(is_named_as_identifier, names)], bool)
    is_whole = ~(columns[:100] % 1 > 0).any(axis=0)
    own = columns[:, is_named | is_whole]
    gaps = np.diff(np.sort(own, axis=0), axis=0)
    is_distinct = (gaps > 0).sum(axis=0) >= 0.9 * (rows - 1) - (rows >= LEAST_ROWS)
    steps = np.diff(own, axis=0)
    is_in_order = np.minimum((steps <= 0).sum(axis=0), (steps >= 0).sum(axis=0)) <= _slack(rows)
    # Rows may have been deleted, or shuffled after they were numbered.
    share_of_ones = (gaps == 1).sum(axis=0) / max(1, rows - 1)
    counts = (share_of_ones >= 0.8) | (is_in_order & ((share_of_ones >= 0.5) | (rows >= 30)))
    counts &= rows >= LEAST_ROWS
    found[is_named | is_whole] = is_distinct & (counts | is_named[is_named | is_whole])
    return found


def copies_classes(columns: Floats, labels: Floats, may_share: bool = False) -> Flags:
    """Whether each class has one value in nearly all of its rows that have any. It must be a value
    of its own, unless classes `may_share` one."""
    usual, found = [], np.ones(columns.shape[1], bool)
    mismatches = np.zeros(columns.shape[1], int)
    classes, sizes = np.unique(labels, return_counts=True)
    slack = max(1, min(_slack(len(labels)), sizes.min() // 5)) if len(labels) >= LEAST_ROWS else 0
    for label in classes:
        own = np.sort(columns[labels == label], axis=0)
        present = (~np.isnan(own)).sum(axis=0)
        usual.append(own[present // 2, np.arange(own.shape[1])])
        matches = (own == usual[-1]).sum(axis=0)
        mismatches += present - matches
        found &= (2 * matches > present) & (2 * matches >= len(own)) & (mismatches <= slack)
        if not found.any():
            return found
    differs = np.diff(np.sort(usual, axis=0), axis=0) > 0
    return found & (differs.any(axis=0) if may_share else differs.all(axis=0))


def copies_target(columns: Floats, targets: Floats) -> Flags:
    """Whether it rises or falls with the target throughout, as its logarithm or a rounding does."""
    ordered = columns[np.argsort(targets, kind="stable")]
    latest = np.where(np.isnan(ordered), 0, np.arange(len(ordered))[:, None])
    steps = np.diff(np.take_along_axis(ordered, np.maximum.accumulate(latest), axis=0), axis=0)
    against, along = np.sort([(steps > 0).sum(axis=0), (steps < 0).sum(axis=0)], axis=0)
    found = (against <= _slack(len(targets))) & (along >= np.maximum(8, 8 * against))
    if len(np.unique(targets)) <= min(_FEW_VALUES, len(targets) / 2):
        found |= copies_classes(columns, targets)
    return found


def _slack(rows: int) -> int:
    """How many cells may be imperfect."""
    return max(1, rows // 100)
