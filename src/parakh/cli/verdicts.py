"""A result as a person reads it in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from parakh.batch.journal import Record
from parakh.cli.terminal import printable, say, styled
from parakh.descriptors.evidence import Evidence
from parakh.detection.result import EXPLANATIONS, Verdict
from parakh.provenance.result import CredentialsState
from parakh.report.evidence import telling
from parakh.report.timeline import clock
from parakh.report.wording import RESEMBLES

STRIP_CELLS = 48
PASSAGES_NAMED = 5
SILENT_CELL = "."
# Marks that differ without colour. Where segments share a cell, the one listed first shows.
MARKS = {Verdict.FAKE: "#", Verdict.INCONCLUSIVE: "?", Verdict.REAL: "="}
COLOURS = {
    Verdict.FAKE: "red",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.REAL: "green",
    Verdict.NO_SPEECH: "blue",
}
TERMS_NAMED = 5
# Credentials that were not read have a reason of their own.
CREDENTIALS = {
    CredentialsState.INTACT: "intact, from a signer on your trust list",
    CredentialsState.SIGNER_UNKNOWN: "unchanged since signing, but the signer is unknown",
    CredentialsState.ALTERED: "the file was altered since signing",
    CredentialsState.UNVERIFIABLE: "present, but they cannot be verified",
}
FINDING = (
    "  {name} is {value:.3g}, where real speech has {real_low:.3g} to {real_high:.3g}. {sentence}",
    "    It is {direction} {threshold:.3g} in {p_real:.0%} of real clips and {p_df:.0%} of fakes.",
)


def show_result(result: Record, config: Mapping[str, Any]) -> None:
    """`config` is the model's."""
    say(f"{printable(result['path'])}: {judgement(result)}")
    for line in _details(result, config):
        say(f"  {line}")


def segment_line(segment: Record) -> str:
    channel = f"  channel {segment['channel']}" if segment["channel"] else ""
    return f"{_span(segment['start_s'], segment['end_s'])}  {judgement(segment)}{channel}"


def judgement(judged: Record) -> str:
    verdict, probability = judged["verdict"], judged["probability_fake"]
    name = styled(verdict.upper().replace("_", " "), COLOURS[verdict])
    return name if probability is None else f"{name} (probability of fake {_percent(probability)})"


def _percent(probability: float) -> str:
    """Never 0% or 100%: no evidence is that strong."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def _details(result: Record, config: Mapping[str, Any]) -> Iterator[str]:
    segments, duration_s = result["segments"], result["duration_s"]
    if result["channels"]:
        has_tracks = any(channel.get("track") for channel in result["channels"])
        for channel in result["channels"]:
            track = f" (track {channel['track']})" if has_tracks else ""
            yield f"Channel {channel['channel']}{track}: {judgement(channel)}"
            yield _timeline([s for s in segments if s["channel"] == channel["channel"]], duration_s)
    elif segments:
        yield _timeline(segments, duration_s)
    if excerpt := result.get("excerpt"):
        yield f"Judged: {_span(excerpt['start_s'], excerpt['end_s'])}."
    if result["passages"]:
        yield _passages(result)
    if maker := result.get("resembles"):
        yield printable(RESEMBLES % {"maker": maker})
    yield from (EXPLANATIONS[reason] for reason in result["reasons"])
    if provenance := result.get("provenance"):
        yield from _provenance(provenance)
    if sync := result["sync"]:
        yield f"Lips: {sync['verdict'].replace('_', ' ')}."
    if result["evidence"]:
        yield from _evidence(result["evidence"], config)


def _timeline(segments: Sequence[Record], duration_s: float) -> str:
    cells = [SILENT_CELL] * STRIP_CELLS
    per_s = STRIP_CELLS / duration_s
    for verdict, mark in reversed(MARKS.items()):
        for segment in (s for s in segments if s["verdict"] == verdict):
            first = min(round(segment["start_s"] * per_s), STRIP_CELLS - 1)
            last = min(max(round(segment["end_s"] * per_s), first + 1), STRIP_CELLS)
            cells[first:last] = [styled(mark, COLOURS[verdict])] * (last - first)
    present = {segment["verdict"] for segment in segments}
    key = "  ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items() if verdict in present)
    return f"{clock(0)} [{''.join(cells)}] {clock(duration_s)}  {key}"


def _passages(result: Record) -> str:
    def place(passage: Record) -> str:
        channel = f" on channel {passage['channel']}" if result["channels"] else ""
        return _span(passage["start_s"], passage["end_s"]) + channel

    named = ", ".join(map(place, result["passages"][:PASSAGES_NAMED]))
    more = len(result["passages"]) - PASSAGES_NAMED
    places = named + (f" and {more} more places" if more > 0 else "")
    if result["synthetic_s"]:
        return f"Sounds synthetic at {places}: {result['synthetic_s']:.1f} s in all."
    return f"Doubtful at {places}."


def _provenance(provenance: Record) -> Iterator[str]:
    for declaration in provenance["declarations"]:
        yield printable("Declared in {name}: {text}".format_map(declaration))
    credentials = provenance["credentials"]
    if credentials and (state := CREDENTIALS.get(credentials["state"])):
        signer = credentials["signer"] and f" Signer's name: {printable(credentials['signer'])}"
        yield f"Content Credentials: {state}.{signer or ''}"


def _evidence(fields: Record, config: Mapping[str, Any]) -> Iterator[str]:
    """Only what tells the reader something. `--json` has it all."""
    import msgspec

    evidence = msgspec.convert(fields, Evidence)
    shown = telling(evidence, config)
    if not evidence.examined:
        yield "Nothing could be measured reliably in sound of this quality."
    elif not shown:
        yield f"None of the {evidence.examined} measures examined tells much either way."
    if shown.findings:
        against = f"real speech of like quality ({evidence.quality_band})"
        yield f"Measures that stand out against {against}; these are not the network's reasons:"
    for finding in shown.findings:
        yield from (line.format_map(asdict(finding)) for line in FINDING)
    if shown and (terms := evidence.contributions[:TERMS_NAMED]):
        named = ", ".join(f"{term.name} {term.contribution:+.2f}" for term in terms)
        yield f"The acoustic model's score is {evidence.acoustic_score:+.2f}; top terms: {named}."
    if shown.disagrees:
        yield "Taken together, the measures point the other way from the verdict."


def _span(start_s: float, end_s: float) -> str:
    return f"{clock(start_s)}-{clock(end_s)}"
