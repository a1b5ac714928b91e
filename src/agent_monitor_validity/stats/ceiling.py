"""How far a detector falls short of two people's agreement with each other."""

from functools import cached_property
from typing import Any

import numpy as np

from .binary import kappa
from .bootstrap import Bootstrap, Padded
from .estimate import Flags

# A cell is 4 * (first says absent) + 2 * (second says absent) + (detector says absent).
_CONTRADICTS_BOTH = (1, 6)
_PEOPLE_DIFFER = (2, 3, 4, 5)


class Ceiling:
    def __init__(
        self, bootstrap: Bootstrap, first: Flags, second: Flags, alarm: Flags, inside: Flags
    ) -> None:
        self.cell_totals = bootstrap.cell_totals(
            np.where(inside, 4 * ~first + 2 * ~second + ~alarm, -1), 8, paired=True
        )

    @cached_property
    def kappas(self) -> tuple[float, float]:
        """Return the detector's mean kappa with the two people, and theirs with each other."""
        detector, people = _kappas(self.cell_totals.totals.point)
        return float(detector), float(people)

    def padded(self) -> Padded:
        domain = self.cell_totals.domain

        def gap(cells: tuple[int, ...], shape: float) -> Any:
            draws = self.cell_totals.totals.draws
            for stream, cell in enumerate(cells):
                draws[cell] = draws[cell] + domain.padding(stream, shape)
            return np.subtract(*_kappas(draws))

        return Padded(
            float(np.subtract(*self.kappas)),
            gap(_CONTRADICTS_BOTH, 0.5),
            gap(_PEOPLE_DIFFER, 0.25),
            domain,
            "one of the kappas is undefined" if domain.n else "nothing was rated twice",
        )


def _kappas(cells: Any) -> tuple[Any, Any]:
    """Return the detector's and the people's kappa, summing over what the third says."""
    second, first, people = (
        kappa(*(cells[cell] + cells[cell + third] for cell in range(8) if not cell & third))
        for third in (4, 2, 1)
    )
    return (first + second) / 2, people
