"""Tries each setting on each fold, and keeps the best. It is never shown the test rows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from qstudy.training.learner import Fit, Learner, Member, Objective, Settings
from qstudy.training.rows import Rows

_Merit = tuple[bool, float, float, int]


class Fold(NamedTuple):
    """The rows that one model is made from: with validation rows, inner folds, or neither."""

    train: Rows
    validation: Rows | None = None
    inner: Sequence[tuple[Rows, Rows]] = ()


class Try(NamedTuple):
    settings: Settings
    score: float  # on the validation rows, or the mean over inner folds
    loss: float
    epochs: int | None
    has_failed: bool = False


class Choice(NamedTuple):
    fit: Fit
    tries: list[Try]
    chosen: int


def search(
    learner: Learner,
    folds: Sequence[Fold],
    seed: int,
    objective: Objective,
    loss_breaks_ties: bool = True,
) -> list[Choice]:
    """For each fold, the setting with the best score, then the least loss, then the first."""
    members, origins = list[Member](), list[tuple[int, int]]()
    candidates = [learner.candidates(fold.train) for fold in folds]
    for number, fold in enumerate(folds):
        splits = enumerate(fold.inner or [(fold.train, fold.validation)])
        for (inner, rows), (place, tried) in product(splits, enumerate(candidates[number])):
            members.append(Member(tried, seed, *rows, key=f"{number}.{inner}"))
            origins.append((number, place))

    def merit(one: Try, place: int) -> _Merit:
        score = objective.task.scores[objective.score].merit(one.score)
        score = float(f"{score:.12g}")  # means of other folds' scores may differ by round-off
        return not one.has_failed, score, -one.loss if loss_breaks_ties else 0, -place

    found: dict[tuple[int, int], list[Try]] = defaultdict(list)
    best: dict[int, tuple[_Merit, Fit]] = {}
    for member, fit in learner.fit(members, objective):
        number, place = origins[member]
        epochs = int(fit.metrics["best_epoch"]) if "best_epoch" in fit.metrics else None
        found[number, place].append(
            one := Try(members[member].tried, fit.score, fit.loss or 0, epochs, fit.has_failed)
        )
        # Only the best so far is kept, since a fit may be large.
        if not folds[number].inner and (number not in best or merit(one, place) > best[number][0]):
            best[number] = merit(one, place), fit

    tries = [[_mean(found[n, p]) for p in range(len(own))] for n, own in enumerate(candidates)]
    chosen = [max(range(len(own)), key=lambda place: merit(own[place], place)) for own in tries]
    fits = {number: fit for number, (_, fit) in best.items()}
    nested = [number for number, fold in enumerate(folds) if fold.inner]
    winners = [tries[number][chosen[number]] for number in nested]
    again = [
        Member(winner.settings, seed, folds[number].train, None, winner.epochs, f"{number}")
        for number, winner in zip(nested, winners, strict=True)
    ]
    fits |= {nested[member]: fit for member, fit in learner.fit(again, objective)}
    return [Choice(fits[number], tries[number], chosen[number]) for number in range(len(folds))]


def repeat_choice(
    learner: Learner, train: Rows, seed: int, objective: Objective, tries: list[Try], chosen: int
) -> Choice:
    """Trains what another seed's search chose."""
    member = Member(tries[chosen].settings, seed, train, None, tries[chosen].epochs)
    ((_, fit),) = learner.fit([member], objective)
    return Choice(fit, tries, chosen)


def _mean(tries: list[Try]) -> Try:
    """`fmean` is exact, so the order in which fits end does not matter."""
    scores = [one.score for one in tries if not math.isnan(one.score)] or [math.nan]
    epochs = [one.epochs for one in tries if one.epochs]
    loss = fmean(one.loss for one in tries)
    length, has_failed = round(fmean(epochs)) if epochs else None, any(t.has_failed for t in tries)
    return Try(tries[0].settings, fmean(scores), loss, length, has_failed)
