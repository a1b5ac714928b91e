"""A number with its interval, or the reason why there is none."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, model_serializer

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


class Estimate(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    estimate: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    @model_serializer
    def _as_json(self) -> dict[str, Any]:
        fields = vars(self).items()
        return {key: value for key, value in fields if key == "estimate" or value is not None}


def undefined(reason: str) -> Estimate:
    return Estimate(estimate=None, reason=reason)


def point(value: float, if_undefined: str) -> Estimate:
    """Return an estimate that has no interval."""
    if not math.isfinite(value):
        return undefined(if_undefined)
    return Estimate(estimate=round(float(value), 10) + 0.0)


def bounded(value: float, low: float, high: float) -> Estimate:
    """Return an estimate inside its limits, at five decimals, which BLAS kernels do not move."""
    value = round(float(value), 10) + 0.0
    return Estimate(
        estimate=value,
        low=min(round(float(low), 5) + 0.0, value),
        high=max(round(float(high), 5) + 0.0, value),
    )


@np.errstate(divide="ignore", invalid="ignore")
def ratio(numerator: Any, denominator: Any) -> Any:
    """Divide, with NaN for a zero denominator, for `point` to turn into a reason."""
    return np.divide(numerator, denominator)


def complement(share: Estimate | None) -> Estimate | None:
    """Return one less the share: misses from sensitivity, or false alarms from specificity."""
    if share is None or share.estimate is None:
        return share
    low, high = (None if limit is None else 1 - limit for limit in (share.high, share.low))
    return Estimate(estimate=1 - share.estimate, low=low, high=high, reason=share.reason)
