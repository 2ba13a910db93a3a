"""The figures that a bundle carries, with calibration cross-validated by source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict

from parakh.detection.calibration import read_settings
from parakh.detection.result import Verdict
from parakh.detection.verdicts import Findings, Timeline, worst
from parakh.lab.calibrate import calibrate
from parakh.lab.cards import rates_of
from parakh.lab.channels import CLEAN
from parakh.lab.clips import INDIC, Clip
from parakh.lab.evaluation import labels_and_groups
from parakh.lab.folds import group_folds
from parakh.lab.intervals import share
from parakh.lab.scoring import Scores
from parakh.lab.splices import Splice, overlap
from parakh.lab.trials import Trial

FOLDS = 5
PLACED_FROM = 0.5  # intersection over union

Judged = Sequence[tuple[Trial, Findings]]


def folds_of(clips: Sequence[Clip]) -> dict[str, int]:
    """Each group's fold."""
    is_fake, groups = labels_and_groups(clips)
    folds = group_folds(groups, FOLDS, is_fake).tolist()
    return {clip.group: fold for clip, fold in zip(clips, folds, strict=True)}


def judge(trial: Trial, settings: Mapping, triage: bool = False) -> Findings:
    timeline = Timeline(*read_settings(settings, triage))
    for window in trial.windows:
        timeline.add(window)
    return timeline.conclude()


def left_out_settings(
    clips: Sequence[Trial], splices: Sequence[Trial] | None, folds: Mapping[str, int]
) -> dict[int, dict]:
    """For each fold, the settings fitted without it; none if some fold cannot be spared."""
    settings = {}
    for fold in set(folds.values()):
        seen = [trial for trial in clips if folds[trial.clip.group] != fold]
        if len({trial.clip.label for trial in seen if trial.windows}) < 2:
            return {}
        others = splices and [trial for trial in splices if folds[trial.clip.group] != fold]
        settings[fold] = calibrate(seen, others)
    return settings


def outcome(findings: Findings) -> tuple[float | None, Verdict]:
    if not findings.channels:
        return None, Verdict.NO_SPEECH
    return worst(findings.channels).score, worst(findings.channels).verdict


def error_rates(judged: Judged, keep: Callable[[Clip], bool] = lambda clip: True) -> dict:
    """By channel, for those of the clips to `keep`. A channel needs both labels."""
    rates = {}
    for channel, row in _rows([pair for pair in judged if keep(pair[0].clip)]):
        clips = [trial.clip for trial, _ in row]
        if len({clip.label for clip in clips}) == 2:
            rates[channel] = rates_of(clips, Scores.of(outcome(findings) for _, findings in row))
    return rates


def clip_figures(standard: Judged, triage: Judged) -> dict:
    """As a config holds them."""
    return {
        "error_rates": error_rates(standard),
        "indic_error_rates": error_rates(standard, lambda clip: clip.language in INDIC),
        "triage_error_rates": error_rates(triage),
    }


def splice_rates(judged: Judged, splices: Mapping[Clip, Splice]) -> dict:
    """By scenario, then by channel."""
    rates: dict[str, dict] = defaultdict(dict)
    for channel, row in _rows(judged):
        for scenario in dict.fromkeys(trial.clip.origin for trial, _ in row):
            flags = defaultdict(list)
            for trial, findings in row:
                if trial.clip.origin == scenario:
                    verdict = outcome(findings)[1]
                    fit = overlap(findings.passages, splices[trial.clip].spans)
                    flags["fake"].append(verdict == Verdict.FAKE)
                    flags["placed"].append(verdict == Verdict.FAKE and fit >= PLACED_FROM)
                    flags["real"].append(verdict == Verdict.REAL)
            groups = [trial.clip.group for trial, _ in row if trial.clip.origin == scenario]
            rates[scenario][channel] = {
                name: asdict(estimate)
                for name, f in flags.items()
                if (estimate := share(f, groups))
            }
    return dict(rates)


def missed_generators(judged: Judged) -> dict[str, list[int]]:
    """Those of which under half the clean clips are caught: the count caught, and of how many."""
    totals, caught = Counter[str](), Counter[str]()
    for trial, findings in judged:
        if trial.channel == CLEAN and (name := trial.clip.generator):
            totals[name] += 1
            caught[name] += outcome(findings)[1] == Verdict.FAKE
    return {
        name: [caught[name], n] for name, n in sorted(totals.items()) if 2 * caught[name] < n > 3
    }


def naming_rates(pairs: Sequence[tuple[Clip, str | None]], known: Collection[str]) -> dict:
    """The share of the names given that are right, and of known makers' clips that get one."""
    flags = {
        "right": [(name == clip.maker, clip.group) for clip, name in pairs if name],
        "named": [(bool(name), clip.group) for clip, name in pairs if clip.maker in known],
    }
    rates = {name: share(*zip(*own, strict=True)) for name, own in flags.items() if own}
    return {name: asdict(rate) for name, rate in rates.items() if rate}


def maker_rates(judged: Judged, known: Collection[str]) -> dict:
    """Among the clips called fake: in clean sound, and over every other channel."""
    rows: dict[str, list[tuple[Clip, str | None]]] = defaultdict(list)
    for trial, findings in judged:
        if known and outcome(findings)[1] == Verdict.FAKE:
            row = rows[CLEAN if trial.channel == CLEAN else "degraded"]
            row.append((trial.clip, worst(findings.channels).resembles))
    return {name: naming_rates(row, known) for name, row in rows.items()}


def _rows(judged: Judged) -> Iterator[tuple[str, Judged]]:
    rows = defaultdict(list)
    for pair in judged:
        rows[pair[0].channel].append(pair)
    return iter(rows.items())
