"""The parameters of Kumar and Sarovar's method, under the names of their input file."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from qstudy.config.base import Section


def is_on(given: Any) -> bool:
    return str(given).strip().lower() in ("true", "t", "1")


Flag = Annotated[bool, BeforeValidator(is_on)]


class PublishedParameters(Section):
    """The published method's parameters. Its results depend on them, and on the data's units."""

    logepsilon: float = Field(-1, ge=-700, le=700, description="ln of the squared kernel width.")
    alpha: float = Field(1.5, description="h = epsilon^(1 / (2 + alpha)).")
    dt: float = Field(0.1, gt=0, description="The time step.")
    nProp: int = Field(10, ge=1, le=100_000, description="Steps.")
    nColl: int = Field(1, ge=1, description="Packets from each point, to its nearest neighbours.")
    USE_MAX: Flag = Field(False, description="A packet is at its density's peak, not its mean.")
    prob_thresh: float = Field(
        0, ge=0, lt=1, description="Share of the peak that the mean ignores."
    )
    PCA_PREP: Flag = Field(False, description="Prepare packets in a local tangent chart.")
    PCA_MEAS: Flag = Field(False, description="Take the mean in the chart of the peak.")
    PCA_dims: float = Field(
        0, ge=0, description="A chart's dimension or, below 1, its share of variance; 0 is 0.95."
    )
    delta_PCA: float = Field(1.5, ge=0, description="A chart's squared radius; 0 is 2 h.")
    gamma: float = Field(0.1, gt=0, description="Frames are fitted within this share of it.")
    H_test: Flag = Field(False, description="Scan epsilon and h, and use the best pair.")
    H_test_avg: int = Field(20, ge=1, le=1000, description="Packets in each cell of that scan.")

    def scales(self) -> tuple[float, float]:
        """Epsilon and h."""
        log_h = self.logepsilon / (2 + self.alpha) if self.alpha != -2 else math.inf
        return math.exp(self.logepsilon), math.exp(log_h) if abs(log_h) <= 700 else math.nan
