"""A condition: how a circuit is run, whether exactly, with noise or with shots."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from qstudy.config.base import Count, Misplaced, Section
from qstudy.config.fake_devices import check_fake_device
from qstudy.core.limits import MAX_CANDIDATES, MAX_SHOTS

Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
CHANNEL_KEYS = "depolarizing", "amplitude_damping", "phase_damping"


class Strengths(Section):
    """A channel's strength after each kind of gate."""

    one_qubit: Probability = Field(0, description="After each run of one-qubit gates on a wire.")
    two_qubit: Probability = Field(0, description="On both wires, after each two-qubit gate.")


class ReadoutError(Section):
    """The chances that a measured bit is misread."""

    one_given_zero: Probability = Field(0, description="That a 0 is read as 1.")
    zero_given_one: Probability = Field(0, description="That a 1 is read as 0.")


class Condition(Section):
    """How a circuit is run; see [Noise and shots](noise.md). With no keys, it is simulated exactly.
    One key may be a list, which gives a curve."""

    depolarizing: Probability | Strengths = Field(
        0, description="The p of PennyLane's `DepolarizingChannel`."
    )
    amplitude_damping: Probability | Strengths = Field(
        0, description="The gamma of PennyLane's `AmplitudeDamping`."
    )
    phase_damping: Probability | Strengths = Field(
        0, description="The gamma of PennyLane's `PhaseDamping`."
    )
    readout: Probability | ReadoutError = Field(
        0, description="The chance that a measured bit flips."
    )
    device: str | None = Field(
        None,
        pattern=r"^fake_[a-z0-9_]+$",
        description="A fake IBM backend, such as `fake_fez`. The circuit is transpiled for it, and "
        "takes its calibrated errors.",
    )
    shots: Annotated[Count, Field(le=MAX_SHOTS)] | None = Field(
        None, description="For each row and measurement basis. Without it, expectations are exact."
    )

    @model_validator(mode="after")
    def _check_device(self) -> Self:
        for key in (*CHANNEL_KEYS, "readout"):
            if self.device and getattr(self, key):
                raise Misplaced(f"{self.device} brings its own errors; remove one of them", key)
        if self.device:
            check_fake_device(self.device, "device")
        return self

    def strengths(self, key: str) -> Strengths:
        given = getattr(self, key)
        if isinstance(given, Strengths):
            return given
        return Strengths(one_qubit=given, two_qubit=given)

    @property
    def readout_error(self) -> ReadoutError:
        if isinstance(self.readout, ReadoutError):
            return self.readout
        return ReadoutError(one_given_zero=self.readout, zero_given_one=self.readout)

    @property
    def is_noisy(self) -> bool:
        """Whether it has errors other than those of sampling."""
        has_channels = any(self.strengths(key) != Strengths() for key in CHANNEL_KEYS)
        return has_channels or self.readout_error != ReadoutError() or self.device is not None

    @property
    def is_exact(self) -> bool:
        return not self.is_noisy and self.shots is None


EXACT = Condition()


class Curve(NamedTuple):
    """An entry of `conditions`, in which one key may list several values."""

    key: str  # that key, such as `shots` or `depolarizing.two_qubit`; empty if there is none
    values: dict[str, Any]  # by the name of each point
    points: dict[str, Condition]


def curve_of(name: str, given: Any) -> Curve:
    """A point's name is the entry's, followed by its value.

    >>> list(curve_of("few", {"readout": 0.01, "shots": [10, 100]}).points)
    ['few-10', 'few-100']
    """
    lists = dict(_lists(given))
    if not lists:
        return Curve("", {}, {name: Condition.model_validate(given)})
    (place, values), *others = lists.items()
    if others:
        message = f"{'.'.join(place)} is a list already; give each curve a condition of its own"
        raise Misplaced(message, *others[0][0])
    if not 0 < len(values) <= MAX_CANDIDATES or None in values:
        raise Misplaced(f"expected 1 to {MAX_CANDIDATES:,} values, none of them blank", *place)
    points = [Condition.model_validate(_with_value(given, place, value)) for value in values]
    names = [f"{name}-{value if isinstance(value, str) else f'{value:.12g}'}" for value in values]
    if len(set(names)) < len(names):
        raise Misplaced("a value is listed twice", *place)
    return Curve(".".join(place), *(dict(zip(names, own, strict=True)) for own in (values, points)))


def _lists(given: Any, *place: str) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, value in given.items() if isinstance(given, dict) else ():
        if isinstance(value, list):
            yield (*place, str(key)), value
        yield from _lists(value, *place, str(key))


def _with_value(given: dict[str, Any], place: Sequence[str], value: Any) -> dict[str, Any]:
    return given | {
        place[0]: _with_value(given[place[0]], place[1:], value) if place[1:] else value
    }


def _checked(given: Any) -> Any:
    curve_of("", given)
    return given or {}


ConditionSettings = Annotated[dict[str, Any], BeforeValidator(_checked)]
