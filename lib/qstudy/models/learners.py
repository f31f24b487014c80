"""Finds the learner of a blueprint."""

from importlib import import_module
from typing import Any

from qstudy.config.models import KERNEL_KINDS, NETWORKS
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.training.learner import Learner


def learner_for(blueprint: Blueprint, setup: Setup) -> Learner:
    return learner_class(blueprint.kind)(blueprint, setup)


def adapted(blueprint: Blueprint) -> Blueprint:
    """The blueprint as the model itself has it. A control may change the circuit."""
    return learner_class(blueprint.kind).adapted(blueprint) if blueprint.circuit else blueprint


def learner_class(kind: str) -> Any:
    """Imported by name, so that a job rests on no other model's code."""
    if kind in ("own", *KERNEL_KINDS):
        return import_module(f"qstudy.models.{kind.partition('_')[0]}_learners").LEARNER
    if kind in NETWORKS:
        return import_module(f"qstudy.models.networks.{kind}").LEARNER
    return import_module(f"qstudy.models.estimators.{kind}").LEARNER
