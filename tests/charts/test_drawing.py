"""The charts draw what they are given, to scale, whatever the labels hold."""

import re
from datetime import date
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope.charts.canvas import BLUE, ORANGE, SLATE, round_ticks, text_width, wrap
from claimscope.charts.claim_map import lay_out
from claimscope.charts.labels import Box, LabelPlacer
from claimscope.charts.row_charts import Counts, Label, count_bars
from claimscope.charts.trend_chart import Line, Panel, trend_chart
from claimscope.wording import percent

quick = settings(max_examples=60, deadline=None, derandomize=True)
counts = st.integers(0, 1_000_000) | st.integers(0, 3)


def parsed(drawing):
    return ElementTree.fromstring(str(drawing.svg("A chart")))


def bars(chart, colour):
    found = [r for r in chart.iter("rect") if r.get("fill") == colour and r.get("height") == "14"]
    return [(float(bar.get("x")), float(bar.get("width"))) for bar in found]


def levels(path):
    """The (left, right, height) of each level stretch of a path."""
    found, x, y = [], 0, 0
    for command, first, second in re.findall(r"([Mhv])(-?\d+) ?(\d*)", path.get("d")):
        if command == "M":
            x, y = int(first), int(second)
        elif command == "v":
            y += int(first)
        else:
            found.append((x, x := x + int(first), y))
    return found


@quick
@given(
    st.lists(st.tuples(counts, counts, counts), min_size=1, max_size=5), st.sampled_from([350, 900])
)
def test_bars_are_to_scale_and_inside_the_chart(rows, width):
    chart = parsed(count_bars([Counts(Label("A"), *row) for row in rows], ("P", "R", "D"), width))
    posts, agree, disagree = np.array(rows).T
    news = bars(chart, BLUE) + bars(chart, ORANGE)
    for drawn, values in ((bars(chart, SLATE), posts), (news, np.r_[agree, disagree])):
        lengths = np.array([length for _, length in drawn])
        assert lengths == pytest.approx(values / max(values.max(), 1) * lengths.max(), abs=0.02)
        assert lengths.max() > 20 or not values.any()
        assert all(x >= 0 and x + length <= width for x, length in drawn)


@quick
@given(st.text() | st.just('</text><script>alert("x")</script>\x00'))
def test_any_label_stays_text(label):
    chart = parsed(count_bars([Counts(Label(label, 1), 1, 1, 1)], (label,) * 3, 900))
    assert {element.tag for element in chart.iter()} <= {
        "svg",
        "a",
        "title",
        "text",
        "rect",
        "path",
    }


@quick
@given(st.text("aW 中", max_size=200), st.integers(40, 400))
def test_wrapped_lines_fit_and_lose_nothing_unmarked(text, width):
    lines = wrap(text, width, 3)
    assert all(text_width(line) <= width + 12 for line in lines)
    kept, whole = "".join(lines).replace(" ", ""), text.replace(" ", "")
    assert kept == whole or (kept.endswith("…") and whole.startswith(kept[:-1]))


@quick
@given(st.floats(-1000, 0), st.floats(1e-6, 1000))
def test_ticks_enclose_the_data(low, high):
    ticks = round_ticks(low, high, 4)
    slack = 1e-6 * (high - low)
    assert ticks[0] <= low + slack and ticks[-1] >= high - slack and 2 <= len(ticks) <= 7


def test_a_period_without_texts_is_a_gap_and_a_partial_one_is_hollow():
    starts = [date(2024, month, 1).toordinal() for month in range(1, 7)]
    line = Line("Posts", SLATE, [0.0, 0.1, None, 0.2, 0.1])
    panel = Panel("Share", list(pairwise(starts)), [False] * 4 + [True], [line])
    chart = parsed(trend_chart([panel], [], 380))
    (path,) = (path for path in chart.iter("path") if path.get("stroke") == SLATE)
    zero, tenth, fifth, last = levels(path)
    assert zero[2] - fifth[2] == pytest.approx(2 * (zero[2] - tenth[2]), abs=1)
    assert fifth[2] < zero[2] and fifth[0] - tenth[1] > 50
    (hollow,) = chart.iter("circle")
    assert hollow.get("fill") == "#fff" and last[0] < int(hollow.get("cx")) < last[1]


@pytest.mark.parametrize(("subjects", "each"), [(1, 3), (2, 2), (2, 3), (5, 2), (15, 8)])
def test_the_map_keeps_a_claim_next_to_its_subject(subjects, each):
    random, subject = np.random.default_rng(0), np.repeat(range(subjects), each)
    vectors = 2 * random.normal(size=(subjects, 64))[subject] + random.normal(
        size=(len(subject), 64)
    )
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    points = lay_out(vectors)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    assert distances.min() > 0 and (subject[distances.argmin(axis=1)] == subject).all()
    assert (lay_out(vectors[::-1])[::-1] == points).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("distinct", [1, 2, 3, 4, 5])
def test_identical_claims_share_a_place(distinct):
    points = lay_out(np.tile(np.eye(distinct, 8, dtype=np.float32), (3, 1)))
    assert np.isfinite(points).all() and len(np.unique(points, axis=0)) == distinct


def test_labels_stay_in_the_frame_and_off_marks_and_each_other():
    placer = LabelPlacer(Box(0, 0, 100, 100), [Box(55, 45, 60, 55)])
    right, left, below = 0, np.pi, np.pi / 2
    first = placer.best_box((50, 50), (20, 10), [right, left], [2])
    assert first == pytest.approx((28, 45, 48, 55))
    placer.take(first)
    assert placer.covers_a_label(placer.best_box((50, 50), (20, 10), [left], [2]))
    assert placer.best_box((50, 50), (20, 10), [left, right], [2]).left == 52
    assert placer.best_box((3, 10), (20, 10), [below], [2]) == pytest.approx((0, 12, 20, 22))


def test_rounding_never_turns_some_into_none_or_all():
    shares = [0, 0.00002, 0.0004, 0.042, 0.426, 0.997, 1, None]
    assert list(map(percent, shares)) == [
        "0%",
        "<0.01%",
        "0.04%",
        "4.2%",
        "43%",
        ">99%",
        "100%",
        "–",
    ]
