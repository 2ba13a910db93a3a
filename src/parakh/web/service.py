"""What a running server holds."""

from dataclasses import dataclass, field

from flask import current_app

from parakh.detection.detector import Detector
from parakh.web.access import Access
from parakh.web.lanes import Lanes

MEGABYTE = 1_000_000
FORM_BYTES = 16_384  # room for the multipart wrapping around a file


@dataclass(frozen=True)
class Service:
    detector: Detector
    limit_mb: int
    access: Access = field(default_factory=Access)
    lanes: Lanes = field(default_factory=Lanes)

    @property
    def limit_bytes(self) -> int:
        return self.limit_mb * MEGABYTE

    @property
    def request_limit_bytes(self) -> int:
        return self.limit_bytes + FORM_BYTES


def current_service() -> Service:
    return current_app.extensions["parakh"]
