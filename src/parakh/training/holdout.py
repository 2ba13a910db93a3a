"""Choosing the clips that training never sees, for validation and calibration."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from parakh.errors import ErrorCode, ParakhError
from parakh.lab.manifest import INDIC, Clip

SHARE, FEW = 0.05, 2  # of each label; a small corpus gives FEW
MOST_TRIALS_A_SOURCE = 25  # of each label


def held_out(clips: Sequence[Clip]) -> set[Clip]:
    """Whole sources if they are small enough, else whole speakers, else single clips."""
    totals = Counter(clip.label for clip in clips)
    quotas = {label: max(SHARE * total, FEW) for label, total in totals.items()}
    for key in map(attrgetter, ("group", "speaker", "path")):
        groups = defaultdict(list)
        for clip in clips:
            groups[key(clip)].append(clip)
        scarce = {key(clip) for clip in clips if clip.language in INDIC}
        held: set[Clip] = set()
        counts: Counter[str] = Counter()
        for name in sorted(groups, key=lambda name: (name in scarce, _shuffled(name))):
            sizes = Counter(clip.label for clip in groups[name])
            [(label, size)] = sizes.most_common(1)
            if size <= min(quotas[label] / 4 + 1, quotas[label] - counts[label]):
                held.update(groups[name])
                counts += sizes
        if all(quotas[label] / 3 <= counts[label] < total for label, total in totals.items()):
            return held
    raise ParakhError(ErrorCode.BAD_MANIFEST, "There are too few clips to hold some out.")


def spread(clips: Sequence[Clip]) -> list[Clip]:
    """A few clips of each source."""
    counts: Counter[tuple[str, str]] = Counter()
    chosen = []
    for clip in sorted(clips, key=lambda clip: _shuffled(Path(clip.path).name)):
        counts[clip.group, clip.label] += 1
        if counts[clip.group, clip.label] <= MOST_TRIALS_A_SOURCE:
            chosen.append(clip)
    return chosen


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(ascii(name).encode()).digest()
