"""Setting a recording's descriptors against real speech of like quality, after its verdict."""

from collections.abc import Iterable
from dataclasses import asdict

from parakh.audio import Samples
from parakh.audio.chunks import cut_chunks
from parakh.bundles import Bundle, load_bundle
from parakh.descriptors.bands import BANDS
from parakh.descriptors.describe import Description, summarise
from parakh.descriptors.evidence import Contribution, Evidence, Finding
from parakh.descriptors.model import Reference
from parakh.descriptors.registry import DESCRIPTORS, FAMILY_OF
from parakh.detection.acoustic import load_acoustic
from parakh.detection.result import ChannelResult, Verdict
from parakh.detection.scorers import Pooled

MOST_FINDINGS, MOST_OF_A_FAMILY = 5, 2  # descriptors of one family tend to repeat each other
DISAGREEING_SCORE = 0.7  # two to one


class Explainer:
    def __init__(self, bundle: Bundle) -> None:
        """`bundle` gave the verdict. If it has no descriptors, the shipped ones serve."""
        own = bundle if "acoustic" in bundle.config else load_bundle("acoustic", ["acoustic"])
        self._model, self._calibration = load_acoustic(own)

    def __call__(self, blocks: Iterable[Samples], channel: int, judged: ChannelResult) -> Evidence:
        """`judged` is the result for that channel of the blocks. Early blocks may lack it."""
        having = (block for block in blocks if channel < block.shape[1])
        return self.evidence(summarise(cut_chunks(having, channel)), judged)

    def evidence(self, description: Description, judged: ChannelResult) -> Evidence:
        model, values = self._model, description.descriptors
        inputs, bands = model.inputs(description)
        terms, band = model.terms(inputs, bands)[0], bands.item()
        snr_db, bandwidth_hz = description.snr_db or 0, description.bandwidth_hz or 0
        baseline, score = (
            self._calibration.score(Pooled.of(judged.speech_s, logit, snr_db, bandwidth_hz))
            for logit in (model.intercepts[band], model.intercepts[band] + terms.sum())
        )
        # Calibration scales every term alike, so that they still add up to the score.
        scale = (score - baseline) / terms.sum() if terms.sum() else 0
        shares = dict(zip(model.names, (terms * scale).round(4).tolist(), strict=True))
        reliable = model.references[band]
        findings = [
            _finding(name, value, reference, shares[name])
            for name, reference in reliable.items()
            if (value := values[name]) is not None
            and _stands_out(value, reference)
            and shares[name] >= 0  # beside the others, an anomaly may count for real
        ]
        contributions = (
            Contribution(name, values[name], share)
            for name, share in shares.items()
            if share or name in reliable
        )
        unreliable = {name for band in model.references for name in band} - set(reliable)
        leaning = {Verdict.REAL: 1, Verdict.FAKE: -1}.get(judged.verdict, 0)
        return Evidence(
            findings=_most_telling(findings),
            quality_band=BANDS[band],
            examined=sum(values[name] is not None for name in reliable),
            left_out=tuple(name for name in model.names if name in unreliable),
            acoustic_score=round(score, 4),
            baseline=round(baseline, 4),
            contributions=tuple(sorted(contributions, key=lambda each: -abs(each.contribution))),
            disagrees=leaning * score >= DISAGREEING_SCORE,
        )


def _stands_out(value: float, reference: Reference) -> bool:
    if reference.direction == "above":
        return value > reference.real_high
    return value < reference.real_low


def _finding(name: str, value: float, reference: Reference, contribution: float) -> Finding:
    descriptor = DESCRIPTORS[name]
    about = name, FAMILY_OF[name], descriptor.unit, descriptor.sentence
    return Finding(*about, value, **asdict(reference), contribution=contribution)


def _most_telling(findings: list[Finding]) -> tuple[Finding, ...]:
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: each.p_real - each.p_df):
        if sum(each.family == finding.family for each in kept) < MOST_OF_A_FAMILY:
            kept.append(finding)
    return tuple(kept[:MOST_FINDINGS])
