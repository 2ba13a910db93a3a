"""What a mouth does in one frame: its shape, from landmarks, and its motion, from optical flow.

Neither depends on the look of a face, which ten minutes of training video could not teach.
"""

import cv2
import numpy as np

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
FACE_SPANS = np.array([OUTER_EYE_CORNERS, (168, 2)])  # speech moves neither
ABOVE_THE_JAW = [61, 291, 0, 2]

VIEW_PX = 64  # from the nose to the chin
NOSE, LIPS_AND_JAW = np.s_[4:16, 24:40], np.s_[16:64, 8:56]
FLOW_ROWS, FLOW_COLUMNS = 8, 4

SHAPE_SIZE = len(SPANS)
MOUTH_SIZE = SHAPE_SIZE + FLOW_ROWS * FLOW_COLUMNS  # half the columns, in two directions


def describe_mouth(before: np.ndarray, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """MOUTH_SIZE numbers for the face at `landmarks` in `grey`, which follows `before`."""
    shape = _lengths(landmarks, SPANS) / _lengths(landmarks, FACE_SPANS).sum()
    return np.concatenate([shape, _flow(before, grey, _view(landmarks)).ravel()], dtype=np.float32)


def lip_motion(mouths: np.ndarray) -> np.ndarray:
    """For each frame, how fast the mouth opens or shuts, in pixels of its view."""
    downward = mouths[:, SHAPE_SIZE:].reshape(len(mouths), FLOW_ROWS, -1, 2)[:, :, -1, 1]
    return np.ptp(downward[:, 1:-1], axis=1)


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
