"""A claim's share of the posts and of the news, period by period."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import groupby
from typing import NamedTuple

from claimscope.charts.canvas import (
    INK,
    MUTED,
    Drawing,
    Scale,
    percent_tick,
    round_ticks,
    text_width,
    wrap,
)

Shares = Sequence[float | None]  # None where a period has no texts.
_PLOT_HEIGHT = 84


class Line(NamedTuple):
    name: str
    colour: str
    shares: Shares
    low: Shares | None = None
    high: Shares | None = None


class Panel(NamedTuple):
    title: str
    periods: Sequence[tuple[int, int]]  # Ordinals of the first day, and the day after the last.
    partial: Sequence[bool]
    lines: Sequence[Line]
    note: str = ""

    @property
    def span(self) -> tuple[int, int]:
        return self.periods[0][0], self.periods[-1][1]


def trend_chart(panels: Sequence[Panel], events: Sequence[date], width: int) -> Drawing:
    """Panels one above the other. They share a time axis unless that would squash one."""
    drawing = Drawing(width)
    whole = min(panel.span[0] for panel in panels), max(panel.span[1] for panel in panels)
    shared = all(
        end - start >= (whole[1] - whole[0]) / 3 for start, end in (p.span for p in panels)
    )
    for panel in panels:
        if not shared and panel is not panels[0]:
            panel = panel._replace(note=f"Note the different time axis. {panel.note}")
        _draw_panel(drawing, panel, whole if shared else panel.span, events)
    return drawing


def _draw_panel(
    drawing: Drawing, panel: Panel, span: tuple[int, int], events: Sequence[date]
) -> None:
    top = drawing.height + 12
    drawing.text(0, top, panel.title, font_weight=700)
    if notes := wrap(panel.note, drawing.width, 2, 11):
        drawing.lines(0, top + 15, notes, 15, font_size=11, fill=MUTED)
        top += 15 * len(notes)
    if len(panel.lines) > 1:
        top = drawing.key(0, top + 17, [(line.colour, line.name) for line in panel.lines])
    top += 16
    bottom = top + _PLOT_HEIGHT * (1 if drawing.width < 500 else 1.5)
    ticks = round_ticks(0, _ceiling(panel.lines), 3 if drawing.width < 500 else 4)
    x = Scale(*span, 42, drawing.width - 6)
    y = Scale(0, ticks[-1], bottom, top)
    drawing.path([((x.start, y(tick)), (x.end, y(tick))) for tick in ticks])
    labels = Drawing(drawing.width)
    for tick in ticks:
        labels.text(x.start - 6, round(y(tick)) + 4, percent_tick(tick), "end")
    dates = [(round(x(day)), name) for day, name in _date_ticks(*span, drawing.width // 75)]
    drawing.path([((at, bottom), (at, bottom + 4)) for at, _ in dates], MUTED)
    for at, name in dates:
        fits = at + text_width(name) / 2 < drawing.width
        labels.text(at, bottom + 17, name, None if fits else "end")
    drawing.place(labels, fill=MUTED, text_anchor="middle")
    for event in events:
        if span[0] <= (day := event.toordinal()) <= span[1]:
            drawing.rule((x(day), top), (x(day), bottom), INK, stroke_dasharray="2 3")
            drawing.text(x(day), top - 3, f"{event.day} {event:%b}", "middle", font_size=10)
    edges = [round(x(start)) for start, _ in panel.periods] + [round(x(panel.span[1]))]
    for line in reversed(panel.lines):
        _draw_line(drawing, line, edges, y, panel.partial)
    drawing.height = bottom + 30


def _ceiling(lines: Sequence[Line]) -> float:
    """High enough for every share, without letting one thin period's interval flatten them."""
    peak = max((share or 0 for line in lines for share in line.shares), default=0)
    reach = max((high or 0 for line in lines for high in line.high or ()), default=0)
    return min(max(peak, min(reach, 1.5 * peak)), 1) or 0.01


def _draw_line(
    drawing: Drawing, line: Line, edges: Sequence[int], y: Scale, partial: Sequence[bool]
) -> None:
    """A step for each period. A slope would show a rise before the period in which it came."""
    levels = _levels(line.shares, y)
    steps, bands = "", ""
    for known, periods in groupby(range(len(levels)), lambda at: line.shares[at] is not None):
        if known:
            first, last = (stretch := list(periods))[0], stretch[-1] + 1
            xs = edges[first : last + 1]
            steps += f"M{_staircase(xs, levels[first:last])}"
            if line.low is not None and line.high is not None:
                upper, lower = _levels(line.high[first:last], y), _levels(line.low[first:last], y)
                bands += f"M{_staircase(xs, upper)}L{_staircase(xs[::-1], lower[::-1])}"
    if bands:
        drawing.shape("path", d=bands, fill=line.colour, fill_opacity=0.13)
    drawing.shape(
        "path",
        d=steps,
        fill="none",
        stroke=line.colour,
        stroke_width=2 if len(levels) < 60 else 1.3,
    )
    for at, partly in enumerate(partial):
        if partly and line.shares[at] is not None:
            middle = (edges[at] + edges[at + 1]) // 2
            drawing.dot((middle, levels[at]), 3, "#fff", stroke=line.colour)


def _levels(shares: Shares, y: Scale) -> list[int]:
    bottom, top, slope = y.start, y.end, (y.end - y.start) / y.high
    return [round(max(bottom + slope * (share or 0), top)) for share in shares]


def _staircase(xs: Sequence[int], levels: Sequence[int]) -> str:
    """Path data in relative moves, and only where the level changes, to keep the page small."""
    x, level = xs[0], levels[0]
    moves = [f"{x} {level}"]
    for next_x, next_level in zip(xs, levels, strict=False):
        if next_level != level:
            moves.append(f"h{next_x - x}v{next_level - level}")
            x, level = next_x, next_level
    return f"{''.join(moves)}h{xs[-1] - x}"


@cache
def _date_ticks(first: int, last: int, most: int) -> list[tuple[int, str]]:
    """The finest of days, months and years whose labels fit."""
    start, end = date.fromordinal(first), date.fromordinal(last - 1)
    if last - first < 75:
        days = map(date.fromordinal, range(first, last, (last - first) // (most - 1) + 1))
        return [
            (day.toordinal(), f"{day.day} {day:%b}" + (f" {day.year}" if day == start else ""))
            for day in days
        ]
    months = range(start.year * 12 + start.month - (start.day == 1), end.year * 12 + end.month)
    for step in (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12000, 120000):
        if len(chosen := [month for month in months if month % step == 0]) <= most:
            break
    ticks = []
    for month in chosen:
        day = date(month // 12, month % 12 + 1, 1)
        with_year = month == chosen[0] or day.month == 1
        name = f"{day.year}" if step >= 12 else f"{day:%b %Y}" if with_year else f"{day:%b}"
        ticks.append((day.toordinal(), name))
    return ticks
