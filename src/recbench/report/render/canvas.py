"""One look for all figures, drawn once and saved for both the page and a paper."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CREATOR = "recbench.report"
# Okabe and Ito's palette, less its pale yellow. No series is told by its colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "h")
LINES = ("-", "--", ":", "-.")
INK, FAINT = "#222222", "#DDDDDD"
_MARGIN = 0.06  # inches
# Matplotlib ships both. The first matches a paper's Times, and embeds in a third of the time.
_PAPER_FONTS = ["STIXGeneral", "DejaVu Sans"]
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#888888",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": CREATOR,
    "text.color": INK,
    "text.parse_math": False,  # a name may hold dollar signs
}


@dataclass(frozen=True)
class Chart:
    name: str  # of its PDF file
    caption: str
    draw: Callable[["Figure"], None]


@dataclass(frozen=True)
class Picture:
    svg: bytes
    pdf: bytes
    inches: float  # its width


def render(chart: Chart) -> Picture:
    # Slow to import, and a report with no figure never needs it.
    import matplotlib as mpl
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page uses the browser's fonts
        figure = Figure(figsize=(1, 1))  # so that panels are placed in inches
        chart.draw(figure)
        # Measured once: bbox_inches="tight" would draw each format twice.
        box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).padded(_MARGIN)
        svg, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(svg, format="svg", bbox_inches=box, metadata={"Date": None, "Creator": None})
        for text in figure.findobj(Text):
            text.set_fontfamily(_PAPER_FONTS)  # narrower, so the box still holds it
        undated = {"Creator": CREATOR, "CreationDate": None}
        figure.savefig(pdf, format="pdf", bbox_inches=box, metadata=undated)
    return Picture(svg.getvalue(), pdf.getvalue(), box.width)


def panel(figure: "Figure", width: float, height: float, left: float = 0, top: float = 0) -> "Axes":
    """Add a plot area, in inches. Its labels lie outside it, and the figure grows to hold them."""
    return figure.add_axes((left, -top - height, width, height))


def series_style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": LINES[index // len(COLOURS) % len(LINES)],
        "markersize": 5,
        "linewidth": 1.4,
    }
