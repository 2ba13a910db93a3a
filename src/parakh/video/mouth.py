"""What a mouth does in one frame: its shape, from landmarks, and its motion, from optical flow.

Neither depends on the look of a face, which ten minutes of training video could not teach.
"""

import cv2
import numpy as np
from scipy import ndimage

from parakh.video.faces import OUTER_EYE_CORNERS, Square, as_complex, square_around

# Pairs of face-mesh points. Their distances are taken in three dimensions, so a turn keeps them.
SPANS = np.array(
    [
        *[(13, 14), (81, 178), (311, 402)],  # between the lips
        *[(0, 17), (39, 269), (181, 405), (61, 291), (78, 308)],  # height and widths
        *[(0, 13), (14, 17)],  # thickness of each lip
        *[(2, 0), (2, 17), (2, 61), (2, 291), (2, 152), (17, 152)],  # from the nose and the chin
    ]
)
HEIGHTS = [0, 3]  # places in SPANS
FACE_SPANS = np.array([OUTER_EYE_CORNERS, (168, 2)])  # speech moves neither
ABOVE_THE_JAW = [61, 291, 0, 2]

VIEW_PX = 64  # from the nose to the chin
NOSE, LIPS_AND_JAW = np.s_[4:16, 24:40], np.s_[16:64, 8:56]
FLOW_ROWS, FLOW_COLUMNS = 8, 4

SHAPE_SIZE = len(SPANS)
MOUTH_SIZE = SHAPE_SIZE + FLOW_ROWS * FLOW_COLUMNS  # half the columns, in two directions

STILL_BELOW_PX = 0.15  # of the view, in a frame; 99% of speaking mouths move more
REPEAT_BELOW_PX = 0.03
LEAST_NEW_FRAMES = 0.4  # 10 a second
LEAST_AGREEMENT = 0.6  # a correlation; it is near 0.9 for a speaking mouth, and 0 for a covered one


def describe_mouth(before: np.ndarray, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """MOUTH_SIZE numbers for the face at `landmarks` in `grey`, which follows `before`."""
    shape = _lengths(landmarks, SPANS) / _lengths(landmarks, FACE_SPANS).sum()
    return np.concatenate([shape, _flow(before, grey, _view(landmarks)).ravel()], dtype=np.float32)


def moves(mouths: np.ndarray) -> bool:
    """`mouths` are consecutive rows from `describe_mouth`."""
    return bool(_speeds_px(mouths).mean() >= STILL_BELOW_PX)


def is_clearly_seen(mouths: np.ndarray) -> bool:
    """Whether frames come often enough, and landmarks and flow agree on when the mouth opens.

    Behind a hand or a mask, or in a blur, the face mesh still guesses at lips.
    """
    downward, height = _downward(mouths), mouths[:, HEIGHTS].sum(axis=1)
    opening = [np.diff(height, prepend=height[0]), downward[:, 3:6].mean(axis=1) - downward[:, 1]]
    by_mesh, by_flow = ndimage.gaussian_filter1d(opening, 1, axis=1)
    agree = by_mesh @ by_flow > LEAST_AGREEMENT * np.linalg.norm(by_mesh) * np.linalg.norm(by_flow)
    return bool(agree and np.mean(_speeds_px(mouths) > REPEAT_BELOW_PX) >= LEAST_NEW_FRAMES)


def _downward(mouths: np.ndarray) -> np.ndarray:
    """The flow along the middle of the face, from the nose down."""
    return mouths[:, SHAPE_SIZE:].reshape(len(mouths), FLOW_ROWS, -1, 2)[:, :, -1, 1]


def _speeds_px(mouths: np.ndarray) -> np.ndarray:
    return np.ptp(_downward(mouths)[:, 1:-1], axis=1)


def _lengths(landmarks: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.linalg.norm(landmarks[pairs[:, 0]] - landmarks[pairs[:, 1]], axis=1)


def _view(landmarks: np.ndarray) -> Square:
    edge = square_around(landmarks).side
    side = 1.3 * _lengths(landmarks, FACE_SPANS)[0] * edge / abs(edge)
    return Square(as_complex(landmarks[ABOVE_THE_JAW]).mean() + 0.1j * side, side)


def _flow(before: np.ndarray, grey: np.ndarray, view: Square) -> np.ndarray:
    # One view serves both frames, so that the landmarks' jitter does not pass for motion.
    pair = np.concatenate([view.cut_smoothly(image, VIEW_PX) for image in (before, grey)])
    first, second = np.split(cv2.normalize(pair, pair, 0, 255, cv2.NORM_MINMAX), 2)
    flow = np.zeros((VIEW_PX, VIEW_PX, 2), np.float32)
    cv2.calcOpticalFlowFarneback(
        first,
        second,
        flow,
        0.5,
        levels=2,
        winsize=7,
        iterations=2,
        poly_n=5,
        poly_sigma=1.1,
        flags=0,
    )
    flow -= flow[NOSE].mean(axis=(0, 1))  # the head's own motion
    cells = cv2.resize(flow[LIPS_AND_JAW], (FLOW_COLUMNS, FLOW_ROWS), interpolation=cv2.INTER_AREA)
    symmetric = (cells + cells[:, ::-1] * [-1, 1]) / 2
    return symmetric[:, : FLOW_COLUMNS // 2]
