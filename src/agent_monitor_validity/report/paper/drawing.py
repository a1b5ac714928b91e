"""A plot as PDF and SVG. Shape and fill tell markers apart, so colour is never needed."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from ...text import clipped
from .exhibits import FigurePanel, Plot

# In inches. The width is the paper's, so that text prints at its nominal size.
_WIDTH, _ROW, _TEXT_LINE, _GAP = 6.5, 0.15, 0.15, 0.2
_LONGEST_NAME = 36
_MARKERS: tuple[dict[str, Any], ...] = (
    {"marker": "o", "color": "#004f8a", "markersize": 4.5},
    {"marker": "D", "color": "#c25400", "markersize": 4, "markerfacecolor": "white"},
)
_RULE: dict[str, Any] = {"color": "#c25400", "linestyle": (0, (4, 2)), "linewidth": 0.9}
_SETTINGS: dict[Any, Any] = {
    "svg.hashsalt": "amv",
    "pdf.fonttype": 42,
    # Builds of zlib differ in their output.
    "pdf.compression": 0,
    "text.parse_math": False,
}
_NO_METADATA = {
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
}


def draw(plot: Plot) -> dict[str, bytes]:
    """The file in each format."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        figure, files = _figure(plot), {}
        for suffix, metadata in _NO_METADATA.items():
            stream = io.BytesIO()
            figure.savefig(stream, format=suffix, metadata=metadata)
            files[suffix] = stream.getvalue()
    return files


def _font(style: str = "", size: float = 7.5) -> FontProperties:
    """By its file, since the system may have another font of this name."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    return FontProperties(fname=folder / f"DejaVuSans{style}.ttf", size=size)


def _figure(plot: Plot) -> Figure:
    names = [clipped(name, _LONGEST_NAME) for name in plot.rows]
    left = 0.2 + max(map(_inches, names))
    width = (_WIDTH - left) / len(plot.panels) - _GAP
    titles = [_wrapped(panel.title, width) for panel in plot.panels]
    stamp = _wrapped("; ".join(plot.stamps), _WIDTH)
    bottom, body = 0.5, _ROW * (len(names) + 0.5)
    height = bottom + body + _TEXT_LINE * (max(map(len, titles)) + len(stamp)) + 0.15
    figure = Figure(figsize=(_WIDTH, height), facecolor="white")
    figure.text(
        0.5, 1 - 0.04 / height, "\n".join(stamp), font=_font("-Bold"), ha="center", va="top"
    )
    for place, (panel, title) in enumerate(zip(plot.panels, titles, strict=True)):
        start = left + place * (width + _GAP)
        axes = figure.add_axes((start / _WIDTH, bottom / height, width / _WIDTH, body / height))
        axes.set_title("\n".join(title), font=_font("-Bold"), y=1, pad=4)
        _frame(axes, plot)
        _dots(axes, plot, panel)
    for row, (name, shown) in enumerate(zip(plot.rows, names, strict=True)):
        font, first = _font("-Oblique" * (name in plot.baselines)), figure.axes[0]
        where = first.get_yaxis_transform()
        first.text(-0.06 / width, row, shown, font=font, ha="right", va="center", transform=where)
    _legend(figure, plot)
    return figure


def _inches(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, _font(), ismath=False)[0] / 72


def _wrapped(text: str, inches: float) -> list[str]:
    """Lines of bold text."""
    fits = max(int(inches / 0.07), 8)
    return [part for line in text.splitlines() for part in textwrap.wrap(line, fits, max_lines=3)]


def _frame(axes: Axes, plot: Plot) -> None:
    """Every panel has the same scale, which reaches the lowest limit in any of them."""
    shown = [
        series[row]
        for panel in plot.panels
        for series in panel.series.values()
        for row in plot.rows
        if row in series
    ]
    lowest = min([0, *(each.low or each.estimate or 0 for each in shown)])
    ticks = [tick / 4 for tick in range(-4, 5, 1 if len(plot.panels) < 3 else 2)]
    ticks = [tick for tick in ticks if tick >= lowest]
    labels = [f"{tick:g}".replace("-", "\N{MINUS SIGN}") for tick in ticks]
    axes.set_xticks(ticks, labels, font=_font())
    axes.set(xlim=(lowest - 0.04, 1.04), ylim=(len(plot.rows) - 0.3, -0.7), yticks=[])
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.tick_params(length=2.5, pad=2)
    axes.hlines(range(len(plot.rows)), lowest - 0.04, 1.04, color="0.92", linewidth=0.5, zorder=0)
    axes.axvline(0, color="0.45", linewidth=0.6, zorder=1)


def _dots(axes: Axes, plot: Plot, panel: FigurePanel) -> None:
    if panel.rule is not None:
        axes.axvline(panel.rule, zorder=1, **_RULE)
    for row, name in enumerate(plot.rows):
        values = []
        for series, style in zip(panel.series.values(), _MARKERS, strict=False):
            if name not in series or (value := (found := series[name]).estimate) is None:
                continue
            if found.low is not None and found.high is not None:
                axes.plot(
                    [found.low, found.high], [row, row], color=style["color"], lw=1.3, zorder=3
                )
            axes.plot([value], [row], zorder=4, **style)
            values.append(value)
        if len(values) > 1:
            axes.plot(values, [row, row], color="0.8", linewidth=2.6, zorder=0.5)
        if len(values) < sum(name in series for series in panel.series.values()):
            axes.text(0.03, row, "undefined", font=_font("-Oblique", 6.5), va="center")


def _legend(figure: Figure, plot: Plot) -> None:
    labels = list(plot.panels[0].series)
    handles = [Line2D([], [], linestyle="", **style) for style in _MARKERS[: len(labels)]]
    if plot.rule_name:
        handles.append(Line2D([], [], **_RULE))
        labels.append(plot.rule_name)
    figure.legend(handles, labels, loc="lower center", ncols=3, frameon=False, prop=_font())
