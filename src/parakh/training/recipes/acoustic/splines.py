"""An additive model: a linear spline of each descriptor, bent a little in each band of quality."""

from dataclasses import dataclass

import numpy as np
import onnx
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from parakh.descriptors.bands import BANDS

KNOTS = (0.01, 0.2, 0.5, 0.8, 0.99)  # quantiles; a curve is flat beyond the outermost
# On the square of each piece's rise. Clips of one source are alike, so it does not fall to nothing.
PENALTY, PENALTY_A_CLIP = 2e-3, 20
BAND_FREEDOM = 0.5  # of a band's own rise, against the one that all share

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
acoustic (float[clips, names] values, int64[clips] band) => (float[clips, names] terms) {
    last = Constant <value_ints = [2]> ()
    centre = Gather (centres, band)
    slope = Gather (slopes, band)
    level = Gather (levels, band)
    missing = IsNaN (values)
    known = Where (missing, centre, values)
    column = Unsqueeze (known, last)
    floored = Max (column, starts)
    within = Min (floored, ends)
    along = Sub (within, starts)
    rises = Mul (along, slope)
    height = ReduceSum <keepdims = 0> (rises, last)
    terms = Sub (height, level)
}
"""


@dataclass(frozen=True)
class Splines:
    graph: bytes  # its terms are zero at each band's `centres`
    intercepts: list[float]  # of each band


def fit_splines(
    values: np.ndarray, bands: np.ndarray, is_fake: np.ndarray, weights: np.ndarray
) -> Splines:
    """`values` is (clips, descriptors), with NaN where unmeasured. The weights add up to 1."""
    knots = np.nanquantile(values, KNOTS, axis=0).T
    starts, ends = knots[:, :-1], knots[:, 1:]
    widths = np.maximum(ends - starts, 1e-12)

    def shares(rows: np.ndarray) -> np.ndarray:
        return (np.clip(rows[:, :, None], starts, ends) - starts) / widths

    in_band = bands[:, None] == np.arange(len(BANDS))
    centres = np.array([_medians(values[own & ~is_fake], knots[:, 2]) for own in in_band.T])
    known = np.where(np.isnan(values), centres[bands], values)
    shared = (shares(known) - shares(centres)[bands]).reshape(len(values), -1)
    parts = [sparse.csr_array(shared * own[:, None] * BAND_FREEDOM) for own in in_band.T]
    # Labels weigh alike within each band, so that quality itself is no evidence.
    even = weights / np.bincount(cell := 2 * bands + is_fake, weights)[cell]
    even *= np.bincount(bands, weights)[bands] / 2
    fit = LogisticRegression(alpha=PENALTY + PENALTY_A_CLIP / len(values), max_iter=500).fit(
        sparse.hstack([shared, *parts, in_band], "csr"), is_fake, even
    )
    rises = fit.coef_[0, : -len(BANDS)].reshape(-1, *starts.shape)
    rises = rises[0] + BAND_FREEDOM * rises[1:]
    model = onnx.parser.parse_model(GRAPH)
    tensors = {"centres": centres, "starts": starts, "ends": ends, "slopes": rises / widths}
    for name, array in (tensors | {"levels": (shares(centres) * rises).sum(axis=2)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype("f"), name))
    intercepts = fit.intercept_ + fit.coef_[0, -len(BANDS) :]
    return Splines(model.SerializeToString(), intercepts.round(4).tolist())


def _medians(rows: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(
        np.isnan(rows).all(axis=0), otherwise, np.ma.median(np.ma.masked_invalid(rows), 0)
    )
