"""A picture of where an output is wrong, as a data URL. No name from a suite is drawn into it."""

import base64
import io

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

PIXELS = 300  # along an axis. Each shows the worst of its elements, so a lone fault stays visible
GOOD, BAD = "#9db4c8", "#c62828"


def error_map(fractions: NDArray[np.float64]) -> str:
    """Error over allowed error by position: a line for one axis, a map of the two longest for more."""
    longest = sorted(np.argsort(fractions.shape, kind="stable")[-2:].tolist())
    axes = [axis for axis in longest if fractions.shape[axis] > 1]
    shown = fractions.max(axis=tuple(set(range(fractions.ndim)) - set(axes)))
    lengths = shown.shape
    starts = [np.unique(np.linspace(0, n, PIXELS, endpoint=False, dtype=int)) for n in lengths]
    for axis, cuts in enumerate(starts):
        shown = np.maximum.reduceat(shown, cuts, axis)
    top = max(100, shown[np.isfinite(shown)].max(initial=0))
    shown = shown.clip(1e-3, min(top, 1e30))
    figure = Figure(figsize=(6.4, 2.8))
    figure.subplots_adjust(left=0.13, right=0.97, bottom=0.18, top=0.95)
    plot = figure.subplots()
    if len(axes) == 1:
        plot.scatter(
            starts[0], shown, s=np.where(shown > 1, 22, 6), c=np.where(shown > 1, BAD, GOOD).tolist()
        )
        plot.axhline(1, color="black", linewidth=0.8)
        plot.set(yscale="log", ylabel="error / allowed")
    else:
        colours = LinearSegmentedColormap.from_list("", ["#ffa726", BAD]).with_extremes(under="#e8eef3")
        extent = (-0.5, lengths[1] - 0.5, lengths[0] - 0.5, -0.5)
        norm = LogNorm(1 + 1e-9, max(2, shown.max()))
        image = plot.imshow(shown, colours, norm, aspect="auto", extent=extent, interpolation="nearest")
        worst = [
            cuts[k] for cuts, k in zip(starts, np.unravel_index(shown.argmax(), shown.shape), strict=True)
        ]
        plot.plot(worst[1], worst[0], "o", color=BAD, fillstyle="none", markersize=14, clip_on=False)
        figure.colorbar(image, label="error / allowed", extend="min")
        plot.set(ylabel=f"index on axis {axes[0]}")
        plot.spines[:].set_visible(False)  # a frame would hide a fault on the boundary
    plot.set(xlabel=f"index on axis {axes[-1]}")
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
