"""Where synthesis starts and stops: a hidden Markov model with a real and a synthetic state.

With two states, Viterbi's algorithm needs only the lead of one best path over the other. Once that
lead passes the cost of a switch, both paths come from the leading state, so every frame until then
is settled. The frames since are all of one state, whichever it proves to be, and so can be kept as
sums. The search is exact, runs live, and holds no frames.
"""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from parakh.audio.activity import FRAME_S
from parakh.detection.calibration import Calibration
from parakh.detection.scorers import NOTHING, Pooled, ScoredWindow

# Neighbouring frames say much the same, so a second of speech counts as one likelihood ratio.
SWITCH_COST = 0.6
STRONGEST_FRAME = 4.0
LONGEST_PAUSE_S = 1.5  # inside a passage
MOST_RANKED = 32  # runs; more add nothing to a score


@dataclass(frozen=True)
class Segmentation:
    """Of one channel so far. Adding a window gives a new one, so any moment can be concluded."""

    real: Pooled = NOTHING
    synthetic: tuple[Pooled, ...] = ()
    whole: Pooled = NOTHING
    _ranked: tuple[tuple[float, Pooled], ...] = ()  # the strongest runs that can no longer grow
    _closed: int = 0  # the count of those runs, strong or not
    _unsettled: Pooled = NOTHING
    _lead: float = 0  # of the best path that ends synthetic over the best that ends real
    _was_synthetic: bool = False  # at the last settled frame

    def adding(self, window: ScoredWindow, calibration: Calibration) -> Segmentation:
        whole, state = window.pooled(), self
        if whole.start_s - self._unsettled.end_s > LONGEST_PAUSE_S and self._unsettled.speech_s:
            state = self._settling(NOTHING, self._lead > 0, self._lead)
        slope, offset = calibration.line(whole)
        ratios = np.clip(slope * window.logits + offset, -STRONGEST_FRAME, STRONGEST_FRAME)
        lead, first, stop, is_synthetic = state._lead, 0, 0, False
        for frame, evidence in enumerate((ratios * window.weights * FRAME_S).tolist()):
            lead += evidence
            if abs(lead) >= SWITCH_COST:
                if stop and is_synthetic != (lead > 0):
                    state, first = state._settling(window.pooled(first, stop), is_synthetic), stop
                stop, is_synthetic = frame + 1, lead > 0
                lead = SWITCH_COST if is_synthetic else -SWITCH_COST
        if stop:
            state = state._settling(window.pooled(first, stop), is_synthetic)
        rest = window.pooled(stop) if stop < len(ratios) else NOTHING
        if (closed := len(state.synthetic) - 1) > state._closed:
            state = replace(state, _ranked=state._ranking(closed, calibration), _closed=closed)
        unsettled = state._unsettled + rest
        return replace(state, whole=state.whole + whole, _unsettled=unsettled, _lead=lead)

    def strongest(self, calibration: Calibration) -> list[Pooled]:
        """The strongest runs, in order, at a cost that does not grow with the recording."""
        return [run for _, run in self._ranking(len(self.synthetic), calibration)]

    def _ranking(self, stop: int, calibration: Calibration) -> tuple[tuple[float, Pooled], ...]:
        new = [(calibration.score(run), run) for run in self.synthetic[self._closed : stop]]
        return tuple(sorted([*self._ranked, *new], key=itemgetter(0), reverse=True)[:MOST_RANKED])

    def concluded(self) -> Segmentation:
        """As if the recording ended here."""
        return self._settling(NOTHING, self._lead > 0)

    def _settling(self, more: Pooled, is_synthetic: bool, lead: float = 0) -> Segmentation:
        speech, real, runs = self._unsettled + more, self.real, self.synthetic
        if not is_synthetic:
            real += speech
        elif self._was_synthetic and speech.start_s - runs[-1].end_s <= LONGEST_PAUSE_S:
            runs = (*runs[:-1], runs[-1] + speech)
        elif speech.end_s > speech.start_s:
            runs = (*runs, speech)
        return replace(
            self,
            real=real,
            synthetic=runs,
            _unsettled=NOTHING,
            _lead=lead,
            _was_synthetic=is_synthetic and bool(runs),
        )
