"""What a detector's alarms mean where it is deployed."""

from typing import Any, Literal

import numpy as np

from .binary import FN, FP, TN, TP, Confusion
from .bootstrap import Padded
from .estimate import Estimate, bounded, ratio, undefined

Population = Literal["same", "different"]
_TRANSFER = "this assumes that sensitivity and specificity carry over"


def rogan_gladen(alarm_rate: Any, sensitivity: Any, specificity: Any) -> Any:
    """Correct an alarm rate for misses and false alarms.

    >>> round(float(rogan_gladen(0.115, 0.7, 0.95)), 6)
    0.1
    """
    return ratio(alarm_rate + specificity - 1, sensitivity + specificity - 1)


def ppv_at(cells: Confusion, base_rate: float) -> Estimate:
    def formula(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
        caught = base_rate * ratio(tp, tp + fn)
        return ratio(caught, caught + (1 - base_rate) * ratio(fp, fp + tn))

    return cells.padded(formula, "it needs positives, negatives and an alarm").estimate()


def corrected_prevalence(
    cells: Confusion, alarms: int, traces: int, population: Population
) -> Estimate:
    """Estimate the failure rate among unlabelled traces, of which `alarms` raised an alarm."""
    domain, totals = cells.cell_totals.domain, cells.cell_totals.totals
    bootstrap = domain.bootstrap
    generator = np.random.default_rng([bootstrap.seed, 2])
    rates = generator.beta(alarms + 0.5, traces - alarms + 0.5, bootstrap.draws)

    def padded(*chosen: int) -> list[Any]:
        return [
            d + domain.bootstrap.drawn(cells.cell_totals.padding(c)) if c in chosen else d
            for c, d in enumerate(totals.draws)
        ]

    if population == "same":
        value = float(_post_stratified(alarms / traces, *totals.point))
        lower, upper = (_post_stratified(rates, *padded(*c)) for c in ((FP, TN), (TP, FN)))
        reason = "the labelled traces need both alarms and passes"
        return Padded(value, lower, upper, domain, reason).estimate()
    value = float(_transferred(alarms / traces, totals.point, np.nan))
    if np.isnan(value):
        return undefined("the detector is no better than chance on the labelled traces")
    lower = _transferred(rates, padded(TP, FP), if_useless=0).clip(0, 1)
    upper = _transferred(rates, padded(FN, TN), if_useless=1).clip(0, 1)
    estimate = Padded(min(max(value, 0), 1), lower, upper, domain, "").estimate()
    if estimate.high == 0 or estimate.low == 1:
        return undefined(
            "no failure rate explains the deployed alarms, so sensitivity and specificity do not "
            "carry over. Label some deployed traces"
        )
    clipped = "" if 0 <= value <= 1 else f"clipped from {value:.3f}, and "
    return estimate.model_copy(update={"reason": clipped + _TRANSFER})


def _post_stratified(rate: Any, tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    return rate * ratio(tp, tp + fp) + (1 - rate) * ratio(fn, fn + tn)


def _transferred(rate: Any, cells: Any, if_useless: float) -> Any:
    tp, fn, fp, tn = cells
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    useful = sensitivity + specificity > 1 + 1e-12
    return np.where(useful, rogan_gladen(rate, sensitivity, specificity), if_useless)


def with_unanswered(among_answered: Estimate, unanswered: int, traces: int) -> Estimate:
    """Widen a failure rate so that it holds whatever the unanswered traces turn out to be."""
    value, low, high = among_answered.estimate, among_answered.low, among_answered.high
    if not unanswered or value is None or low is None or high is None:
        return among_answered
    share = unanswered / traces
    note = (
        f"{unanswered:,} of {traces:,} deployed traces got no answer, so the estimate is of the "
        "others, and its limits allow for any rate among those"
    )
    reason = "; ".join(filter(None, [note, among_answered.reason]))
    widened = bounded(value, low * (1 - share), high * (1 - share) + share)
    return widened.model_copy(update={"reason": reason})
