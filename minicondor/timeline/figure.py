"""Drawing a timeline with matplotlib: cycles, jobs and slots, over one time axis."""

import math
import os
import textwrap
import warnings
from collections import defaultdict
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Annotation

from minicondor.durations import format_duration
from minicondor.plurals import count

from .reading import Timeline
from .rows import Bar, BarKind, Row, headline, job_rows, longest_wait, path_rows, slot_rows

# After Okabe and Ito's and Paul Tol's colour-blind-safe sets. Running is dark and all else is
# lighter, so the kinds differ without hue too.
_JOB_COLOURS = ("#0072B2", "#882255", "#008766", "#332288", "#AA4499", "#665522")
_ORANGE, _RED, _INK, _GREY = "#F0AC2B", "#D55E00", "#222222", "#8A8A8A"
_LOOKS: dict[BarKind, dict[str, Any]] = {
    BarKind.WAITING: {"facecolor": _ORANGE},
    BarKind.HELD: {"facecolor": "#B5B5B5"},
    BarKind.RUNNING: {"facecolor": _JOB_COLOURS[0]},
    BarKind.DAGMAN: {"facecolor": "#88CCEE"},
    BarKind.PAUSED: {"facecolor": _JOB_COLOURS[0], "hatch": "xxx", "edgecolor": "white"},
    BarKind.FREE: {"facecolor": "#E2EAEE"},
    BarKind.CLAIMED: {"facecolor": "#FAFAFA", "hatch": "/////", "edgecolor": "#666666"},
    BarKind.OWNER: {"facecolor": "#999999"},
    BarKind.DOWN: {"facecolor": "white", "hatch": "...", "edgecolor": "#AAAAAA"},
}
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "hatch.linewidth": 0.6,
    "savefig.dpi": 110,
    "svg.hashsalt": "minicondor",
    "figure.constrained_layout.h_pad": 0.05,
    "figure.constrained_layout.w_pad": 0.12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": _GREY,
    "ytick.major.size": 0,
}
_WIDTH, _ROW_HEIGHT = 10.0, 0.27
_MOST_NAMED = 24
"""A panel with more rows keeps its height, and names only some."""
_LETTERS_ACROSS = 110
_MOST_RULED_CYCLES = 30
_MOST_VECTOR_BARS = 2000
_TICK_STEPS = (
    *(step / scale for scale in (1000, 100, 10) for step in (1, 2, 5)),
    *(step * unit for unit in (1, 60) for step in (1, 2, 5, 10, 15, 30)),
    *(step * 3600 for step in (1, 2, 3, 6, 12)),
    *(step * 86400 for step in (1, 2, 7, 14, 28, 100, 365, 3650)),
)


def save(timeline: Timeline, path: str | os.PathLike[str], title: str) -> None:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Without a date in it, the same timeline makes the same file.
        dates = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
        undated = dates.get(os.path.splitext(path)[1].lower())
        _figure(timeline, title).savefig(path, metadata=undated)


def _figure(timeline: Timeline, title: str) -> Figure:
    jobs, slots = job_rows(timeline), slot_rows(timeline)
    span = max(timeline.duration, _TICK_STEPS[0])
    heights = [0.3, _height(jobs, 2.6), _height(slots, 4.6)]
    if paths := path_rows(timeline):
        heights.insert(1, _height(paths, 1.3))
    figure = Figure(figsize=(_WIDTH, sum(heights) + 2.1), layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    top, *_, middle, bottom = panels
    wait = longest_wait(jobs)
    title = textwrap.shorten(title, 90, placeholder=" ...")
    heading = figure.suptitle(f"{title}\n\n", x=0.012, ha="left", fontsize=13, fontweight="bold")
    figure.add_artist(
        Annotation(headline(timeline, wait, slots), (0, 0.3), xycoords=heading, fontsize=11)
    )

    marks = _draw_cycles(top, timeline)
    colours = _colours(jobs)
    if paths:
        _draw_rows(panels[1], "DAG", paths, colours, span)
    _draw_rows(middle, "job", jobs, colours, span)
    _draw_rows(bottom, "slot", slots, colours, span)
    for axes in middle, bottom:
        if len(timeline.cycles) <= _MOST_RULED_CYCLES:
            for cycle in timeline.cycles:
                axes.axvline(cycle.at, color=_GREY, linewidth=0.7, linestyle=":", zorder=0.5)
    for start, end in timeline.outages:
        bottom.axvspan(start, end, linewidth=0, **_LOOKS[BarKind.DOWN])
    if wait and len(jobs) <= _MOST_NAMED:
        for axes in panels:
            axes.axvspan(wait.start, wait.end, color=_ORANGE, alpha=0.18, linewidth=0, zorder=0)
    for axes in panels[:-1]:
        axes.tick_params(bottom=False)
        axes.spines["bottom"].set_visible(False)
    _draw_clock(bottom, span)

    kinds = {bar.kind for row in (*jobs, *paths) for bar in row.bars}
    # A slot passes through Owner in an instant on its way to being free.
    kinds.update(bar.kind for row in slots for bar in row.bars if bar.end - bar.start > span / 1000)
    if timeline.outages:
        kinds.add(BarKind.DOWN)
    keys = [
        Patch(label=kind.value, linewidth=0, **_LOOKS[kind]) for kind in BarKind if kind in kinds
    ]
    if keys or marks:
        figure.legend(handles=[*keys, *marks], loc="outside lower center", ncols=4, frameon=False)
    return figure


def _height(rows: list[Row], crowded: float) -> float:
    return crowded if len(rows) > _MOST_NAMED else max(len(rows) * _ROW_HEIGHT, 0.45)


def _colours(jobs: list[Row]) -> dict[str | None, str]:
    """Give each job a colour, or each cluster where there are too many jobs to tell apart."""
    order: dict[str, int] = {}
    colours: dict[str | None, str] = {}
    for row in jobs:
        group = row.name.partition(".")[0] if len(jobs) > _MOST_NAMED else row.name
        colours[row.name] = _JOB_COLOURS[order.setdefault(group, len(order)) % len(_JOB_COLOURS)]
    return colours


def _draw_cycles(axes: Axes, timeline: Timeline) -> list[Artist]:
    empty = [cycle.at for cycle in timeline.cycles if not cycle.matches]
    matched = [cycle.at for cycle in timeline.cycles if cycle.matches]
    weight = 2.4 if len(timeline.cycles) <= _MOST_RULED_CYCLES else 0.8
    series = (
        (empty, "|", 6, weight, _GREY, "cycle that matched nothing"),
        (matched, "|", 13, weight, _INK, "cycle that matched jobs to slots"),
        (timeline.dropped_reschedules, "x", 7, 1.8, _RED, "request for a cycle dropped"),
    )
    marks: list[Artist] = []
    for times, marker, size, width, colour, label in series:
        if times:
            # The cross would hide the tick of a cycle just before it.
            heights = [0.2 if marker == "x" else 0.65] * len(times)
            marks += axes.plot(
                times,
                heights,
                marker,
                markersize=size,
                markeredgewidth=width,
                color=colour,
                label=label,
                clip_on=False,
                rasterized=len(times) > _MOST_VECTOR_BARS,
            )
    axes.set_ylim(0, 1)
    axes.set_yticks([])
    cycles = count(len(timeline.cycles), "negotiation cycle")
    _head(axes, f"{cycles} (when free slots are handed out)")
    return marks


def _draw_rows(
    axes: Axes, noun: str, rows: list[Row], colours: dict[str | None, str], span: float
) -> None:
    crowded = len(rows) > _MOST_NAMED
    half = 0.5 if crowded else 0.38
    many = sum(len(row.bars) for row in rows) > _MOST_VECTOR_BARS
    # A minute's run must still show in a week, unless widening so many would overstate the load.
    least = 0 if many and noun == "slot" else span / 400
    boxes: defaultdict[BarKind, list[list[tuple[float, float]]]] = defaultdict(list)
    fills: defaultdict[BarKind, list[str]] = defaultdict(list)
    for y, row in enumerate(rows):
        for bar in row.bars:
            left, right = max(bar.start, 0), bar.end
            fill = _LOOKS[bar.kind]["facecolor"]
            if bar.kind in (BarKind.RUNNING, BarKind.PAUSED):
                right, fill = max(right, left + least), colours.get(bar.job, fill)
            low, high = y - half, y + half
            boxes[bar.kind].append([(left, low), (right, low), (right, high), (left, high)])
            fills[bar.kind].append(fill)
            if not crowded:
                _label(axes, bar, y, span)
    for kind, corners in boxes.items():
        look = {**_LOOKS[kind], "facecolor": fills[kind], "linewidth": 0}
        if kind is BarKind.RUNNING and not crowded and not many:
            look.update(edgecolor="white", linewidth=0.4)
        elif kind is BarKind.WAITING and crowded:
            # Rows can be thinner than a pixel, and one starved job among thousands must show.
            look.update(edgecolor=_ORANGE, linewidth=0.7)
        bars = PolyCollection(corners, antialiased=False, snap=True, **look)
        bars.set(zorder=2 if kind is BarKind.RUNNING else 1, rasterized=many)
        axes.add_collection(bars, autolim=False)
    _name_rows(axes, noun, rows)


def _label(axes: Axes, bar: Bar, y: int, span: float) -> None:
    left = max(bar.start, 0)
    room = (bar.end - left) / span * _LETTERS_ACROSS - 1
    text = bar.text if len(bar.text) < room else bar.text.rpartition(" ")[2]
    if text and len(text) < room:
        colour = {BarKind.RUNNING: "white", BarKind.FREE: "#555555"}.get(bar.kind, _INK)
        weight = "bold" if bar.kind is BarKind.WAITING else "normal"
        middle = (left + bar.end) / 2
        axes.text(middle, y, text, ha="center", va="center", color=colour, weight=weight)


def _name_rows(axes: Axes, noun: str, rows: list[Row]) -> None:
    crowded = len(rows) > _MOST_NAMED
    named = range(0, len(rows), math.ceil(len(rows) / 10) if crowded else 1)
    names = [rows[y].name for y in named]
    axes.set_yticks(named, [name if len(name) <= 30 else f"{name[:29]}…" for name in names])
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    _head(axes, count(len(rows), noun) + (" (where jobs run)" if noun == "slot" else ""))
    for y, row in enumerate(rows):
        if row.note and not crowded:
            axes.text(1.01, y, row.note, va="center", transform=axes.get_yaxis_transform())


def _head(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=9, fontweight="bold", pad=3)


def _draw_clock(axes: Axes, span: float) -> None:
    step = next((step for step in _TICK_STEPS if span / step <= 12), _TICK_STEPS[-1])
    ticks = [step * number for number in range(int(span / step) + 1)]
    axes.set_xticks(ticks, [format_duration(tick) for tick in ticks])
    axes.set_xlim(0, span)
