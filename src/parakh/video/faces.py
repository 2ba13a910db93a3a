"""Finding faces and their landmarks, by MediaPipe's networks (Apache-2.0, see mediapipe/LICENSE).

ONNX Runtime runs them, because the mediapipe package needs NumPy 1 and JAX. Input ranges, anchors
and margins are those of MediaPipe's face_landmark_front graph.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from parakh.runtime import Session, open_session
from parakh.video.frames import Image

NETWORKS = Path(__file__).with_name("mediapipe")
DETECTOR_PX, MESH_PX = 128, 192
MARGIN = 1.5  # of the mesh's view around a face
SMALLEST_TILE_PX = 200  # the detector misses faces under about a sixth of its view
OUTER_EYE_CORNERS = 33, 263
ANCHORS = np.array(
    [
        ((column + 0.5) / cells, (row + 0.5) / cells)
        for cells, per_cell in ((16, 2), (8, 6))
        for row, column, _ in product(range(cells), range(cells), range(per_cell))
    ]
)

cv2.setNumThreads(1)  # whole files parallelise better than operators


@dataclass(frozen=True)
class Square:
    """A tilted square of an image. Points are complex, so that turning is multiplying."""

    centre: complex
    side: complex  # its top edge, from left to right

    def cut(self, image: np.ndarray, size_px: int) -> np.ndarray:
        step = self.side / size_px
        origin = self.centre - step * (size_px - 1) / 2 * (1 + 1j)
        matrix = np.array(
            [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            image, matrix, (size_px, size_px), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def cut_smoothly(self, image: np.ndarray, size_px: int) -> np.ndarray:
        """As `cut`, with less aliasing where the square is much larger than `size_px`."""
        large = self.cut(image, 2 * size_px)
        return cv2.resize(large, (size_px, size_px), interpolation=cv2.INTER_AREA)

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """`points` run from 0 to 1 across the square."""
        return self.centre + (points - (0.5 + 0.5j)) * self.side

    def shows_same_face(self, other: Square) -> bool:
        return abs(self.centre - other.centre) < max(abs(self.side), abs(other.side)) / MARGIN / 2


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def square_around(landmarks: np.ndarray) -> Square:
    left, right = as_complex(landmarks[list(OUTER_EYE_CORNERS)])
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    tilt = np.exp(1j * np.angle(right - left))
    return Square(complex(*(low + high) / 2), MARGIN * (high - low).max() * tilt)


@cache
def _network(name: str) -> Session:
    return open_session((NETWORKS / f"{name}.onnx").read_bytes())


def _run(name: str, blob: np.ndarray, outputs: list[str]) -> list[np.ndarray]:
    return _network(name).run(outputs, {_network(name).get_inputs()[0].name: blob})


def find_faces(image: Image) -> list[Square]:
    """Where faces seem to be, the largest first."""
    candidates = [found for tile in _tiles(image) for found in _detect(image, tile)]
    faces: list[Square] = []
    for _, square in sorted(candidates, key=lambda candidate: -candidate[0]):
        if not any(map(square.shows_same_face, faces)):
            faces.append(square)
    return sorted(faces, key=lambda square: -abs(square.side))


def find_landmarks(image: Image, square: Square) -> np.ndarray | None:
    """468 points (x, y, depth) in pixels, or None if `square` holds no face."""
    blob = cv2.dnn.blobFromImage(square.cut(image, MESH_PX), 1 / 255)
    presence_logit, output = _run("face_landmark", blob, ["conv2d_31", "conv2d_21"])
    if presence_logit.item() < 0:
        return None
    points = output.reshape(-1, 3) / MESH_PX
    flat = square.to_image(as_complex(points))
    return np.column_stack([flat.real, flat.imag, points[:, 2] * abs(square.side)])


def _detect(image: Image, tile: Square) -> Iterator[tuple[float, Square]]:
    view = tile.cut_smoothly(image, DETECTOR_PX)
    blob = cv2.dnn.blobFromImage(view, 1 / 127.5, mean=(127.5,) * 3)
    logits, boxes = _run("face_detection_short_range", blob, ["classificators", "regressors"])
    for anchor in np.flatnonzero(logits > 0):
        points = boxes[0, anchor].reshape(-1, 2) / DETECTOR_PX
        centre, _, left, right = tile.to_image(as_complex(points[:4] + ANCHORS[anchor]))
        side = MARGIN * points[1].max() * abs(tile.side) * np.exp(1j * np.angle(right - left))
        yield logits[0, anchor, 0], Square(centre, side)


def _tiles(image: Image) -> Iterator[Square]:
    """The whole image, then ever smaller overlapping parts of it."""
    height, width = image.shape[:2]
    side = float(max(height, width))
    yield Square(complex(width, height) / 2, side)
    while (side := side / 2) >= SMALLEST_TILE_PX:
        for x, y in product(_centres(width, side), _centres(height, side)):
            yield Square(complex(x, y), side)


def _centres(length: int, side: float) -> np.ndarray:
    if length <= 1.15 * side:
        return np.array([length / 2])
    count = int(np.ceil((length - side) / (0.75 * side))) + 1
    return np.linspace(side / 2, length - side / 2, count)
