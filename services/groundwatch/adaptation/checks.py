"""What a candidate head must hold on before it is published."""

from dataclasses import dataclass

import numpy as np

from groundwatch.adaptation.lessons import Lessons
from groundwatch.adaptation.visits import Visits
from groundwatch.perturbation.mlp import Array, Mlp

#: Against the trained model, not the last version, so that small losses cannot add up.
MAX_GUARD_LOSS = 0.006
MAX_USUAL_LOSS = 0.005
#: The distance from the trained weights, as a share of their length.
MAX_DRIFT = 0.25
#: The share of their evidence that visits must keep.
_PROTECTED_SHARE = 0.9
_ZONE_SLACK = 0.01


@dataclass(frozen=True)
class Checks:
    trained: Mlp
    current: Mlp
    guard: Lessons
    #: The site as it was while it was steady.
    usual: Lessons
    verdicts: Lessons
    #: Recent guesses that the candidate was not fitted to, and their zones.
    unfitted: Lessons
    unfitted_zones: Array
    visits: Visits

    def measure(self, candidate: Mlp) -> dict[str, float]:
        worsening = self.unfitted.errors(candidate).astype(float) - self.unfitted.errors(self.current)
        per_zone = np.bincount(self.unfitted_zones, worsening, 1) / np.maximum(
            np.bincount(self.unfitted_zones, minlength=1), 1
        )
        return {
            "guard_f1_loss": self.guard.f1(self.trained) - self.guard.f1(candidate),
            "usual_f1_loss": self.usual.f1(self.trained) - self.usual.f1(candidate),
            "verdict_errors_fixed": float(
                self.verdicts.errors(self.current).sum() - self.verdicts.errors(candidate).sum()
            ),
            "recent_errors_fixed": float(-worsening.sum()),
            "worst_zone_loss": float(per_zone.max()),
            "protected_evidence_kept": self.visits.share_kept(candidate),
            "drift": float(
                np.linalg.norm(candidate.weights - self.trained.weights) / np.linalg.norm(self.trained.weights)
            ),
        }


def passes(measured: dict[str, float]) -> bool:
    """It must break nothing, and fix something. NaN fails."""
    fixed = (measured["verdict_errors_fixed"], measured["recent_errors_fixed"])
    return (
        measured["guard_f1_loss"] <= MAX_GUARD_LOSS
        and measured["usual_f1_loss"] <= MAX_USUAL_LOSS
        and measured["drift"] <= MAX_DRIFT
        and measured["protected_evidence_kept"] >= _PROTECTED_SHARE
        and measured["worst_zone_loss"] <= _ZONE_SLACK
        and min(fixed) >= 0
        and (fixed[0] > 0 or fixed[1] > 1)
    )
