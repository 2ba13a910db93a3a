"""C2PA Content Credentials, checked without a network."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from parakh.errors import ErrorCode, ParakhError
from parakh.provenance.result import (
    Credentials,
    CredentialsState,
    Declaration,
    DeclarationSource,
    Provenance,
    shortened,
)

TRUST_LIST_VARIABLE = "PARAKH_TRUST_LIST"
# The start of a manifest store, and the XMP property that points to one on a server.
MARKS = (b"jumdc2pa\0\x11\0\x10", b"dcterms:provenance")
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    # An identity assertion can name a did:web address, which the library would look up.
    "core": {"decode_identity_assertions": False, "allowed_network_hosts": []},
}
# IPTC's digital source types, and C2PA's own, for what a trained model made in whole or part.
AI_SOURCES = {
    "trainedalgorithmicmedia",
    "compositewithtrainedalgorithmicmedia",
    "compositesynthetic",
    "trainedalgorithmicdata",
}
CHANGED = re.compile(r".*\.mismatch")


def reader_settings() -> str:
    """What a stored result's provenance depends on, besides the file."""
    anchors = _trust_list()
    trust = f" trust={hashlib.sha256(anchors.encode()).hexdigest()[:16]}" if anchors else ""
    return f"credentials={bool(find_spec('c2pa')):d}{trust}"


def read_credentials(file: BinaryIO, *, is_whole: bool = True) -> Provenance:
    """Of a seekable file that holds one of MARKS. Only a whole file can be verified."""
    if not find_spec("c2pa"):
        return Provenance(credentials=Credentials(CredentialsState.NOT_READ))
    import c2pa

    anchors = _trust_list()
    try:
        context = c2pa.Context.from_dict(
            OFFLINE | ({"trust": {"trust_anchors": anchors}} if anchors else {})
        )
    except c2pa.C2paError as error:
        raise _bad_trust_list(str(error)) from None
    file.seek(0)
    try:
        with context, c2pa.Reader(None, file, context=context) as reader:
            store = json.loads(reader.json())
    except c2pa.C2paError, ValueError, RecursionError:
        store = {}
    manifests = store.get("manifests", {})
    active = manifests.get(store.get("active_manifest"), {})
    signature = active.get("signature_info", {})
    signers = dict.fromkeys(filter(None, map(signature.get, ("common_name", "issuer"))))
    credentials = Credentials(
        _state(store) if active and is_whole else CredentialsState.UNVERIFIABLE,
        shortened(", ".join(signers)) or None,
        _generator(active),
        signature.get("time"),
    )
    # Earlier manifests count too: editing a synthetic voice does not make it real.
    declarations = (each for manifest in manifests.values() for each in _declarations(manifest))
    return Provenance(tuple(declarations), credentials)


def _state(store: Mapping[str, Any]) -> CredentialsState:
    failures = store.get("validation_results", {}).get("activeManifest", {}).get("failure", [])
    codes = {failure["code"] for failure in failures}
    if any(map(CHANGED.fullmatch, codes)):
        return CredentialsState.ALTERED
    states = {"Trusted": CredentialsState.INTACT, "Valid": CredentialsState.SIGNER_UNKNOWN}
    return states.get(store.get("validation_state", ""), CredentialsState.UNVERIFIABLE)


def _generator(manifest: Mapping[str, Any]) -> str | None:
    [first, *_] = manifest.get("claim_generator_info") or [{}]
    named = " ".join(str(first[key]) for key in ("name", "version") if first.get(key))
    return shortened(named or manifest.get("claim_generator") or "") or None


def _declarations(manifest: Mapping[str, Any]) -> Iterator[Declaration]:
    """A source type may stand in an action, a template of actions, or a metadata assertion."""
    waiting: list[Any] = [manifest.get("assertions"), manifest.get("ingredients")]
    while waiting:
        if isinstance(node := waiting.pop(), list):
            waiting += reversed(node)
        elif isinstance(node, dict):
            waiting += node.values()
            for key, value in node.items():
                if key.lower().replace("_", "").endswith("digitalsourcetype"):
                    kind = str(value).rpartition("/")[2]
                    if kind.lower() in AI_SOURCES:
                        text = kind + _agent(node.get("softwareAgent"))
                        yield Declaration(DeclarationSource.CREDENTIALS, "C2PA", shortened(text))


def _agent(agent: object) -> str:
    name = agent.get("name") if isinstance(agent, dict) else agent
    return f" ({name})" if name else ""


def _trust_list() -> str:
    if not (path := os.environ.get(TRUST_LIST_VARIABLE)):
        return ""
    try:
        anchors = Path(path).read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise _bad_trust_list(str(error.strerror)) from None
    if "-----BEGIN CERTIFICATE-----" not in anchors:
        raise _bad_trust_list("it holds no certificate in PEM form, as UTF-8 text")
    return anchors


def _bad_trust_list(cause: str) -> ParakhError:
    message = f"The trust list that {TRUST_LIST_VARIABLE} names cannot be used: {cause}."
    return ParakhError(ErrorCode.BAD_REQUEST, message)
