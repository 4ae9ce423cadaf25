"""How much a window counts towards an alarm. Scorers raise alarms by it, and adaptation protects visits by it."""

from typing import Any

import numpy as np

from groundwatch.model.layout import Mode
from groundwatch.site import Sensitivity

#: Sound is doubted more than sight, since vehicles and thumps can pass for a few steps.
_DOUBT = {Mode.FUSED: 2.0, Mode.SEISMIC: 2.5, Mode.VISUAL: 1.5}
#: No window counts for more than this either way, so one loud second can never raise an alarm.
_MOST = 3.0
#: A logit above this counts for no more in any mode.
FULL_LOGIT = max(_DOUBT.values()) + _MOST
NEEDED: dict[Sensitivity, float] = {"high": 7.0, "normal": 12.0, "low": 20.0}


def evidence(logits: Any, mode: Mode) -> Any:
    """For one logit, or an array of them."""
    return np.minimum(np.maximum(logits - _DOUBT[mode], -_MOST), _MOST)
