"""What may be said of a recording that was played through a loudspeaker into a microphone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from parakh.detection.result import Reason, Result, Verdict

REPLAY_MISS_LIMIT = 0.05


def as_replayed(result: Result, config: Mapping[str, Any]) -> Result:
    """A room hides the signs of synthesis, so Real stands only for a model tested against that."""
    replay = config.get("error_rates", {}).get("replay")
    if replay and replay["fake_called_real"] <= REPLAY_MISS_LIMIT:
        return result
    reasons = result.reasons
    if result.verdict is Verdict.REAL:
        reasons += (Reason.WEAK_EVIDENCE,)
    return replace(
        _never_real(result),
        reasons=reasons,
        segments=tuple(map(_never_real, result.segments)),
        channels=result.channels and tuple(map(_never_real, result.channels)),
    )


def _never_real(judged: Any) -> Any:
    if judged.verdict is Verdict.REAL:
        return replace(judged, verdict=Verdict.INCONCLUSIVE)
    return judged
