"""Finding room for labels beside the points that they name."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from claimscope.charts.canvas import Point


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> Self:
        x, y = centre
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def nearest(self, point: Point) -> Point:
        """The box's closest point to ``point``."""
        x, y = point
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


class LabelPlacer:
    """Keeps labels inside the frame and, as far as it can, off each other and off the marks."""

    def __init__(self, frame: Box, marks: Iterable[Box]) -> None:
        self._frame, self._marks = frame, list(marks)
        self._labels: list[Box] = []

    def best_box(
        self, at: Point, size: tuple[float, float], angles: Sequence[float], gaps: Sequence[float]
    ) -> Box:
        """The clearest box at one of the gaps from ``at``. Earlier gaps and angles win ties.

        Angles are in radians, clockwise from the right.
        """
        boxes = [self._beside(at, size, angle, gap) for gap in gaps for angle in angles]
        order = np.lexsort((_overlaps(boxes, self._marks), _overlaps(boxes, self._labels)))
        return boxes[int(order[0])]

    def covers_a_label(self, box: Box) -> bool:
        return bool(_overlaps([box], self._labels).any())

    def take(self, box: Box) -> None:
        self._labels.append(box)

    def _beside(self, at: Point, size: tuple[float, float], angle: float, gap: float) -> Box:
        (width, height), frame = size, self._frame
        across, down = math.cos(angle), math.sin(angle)
        reach = max(abs(across), abs(down))
        centre = (
            at[0] + across / reach * (width / 2 + gap),
            at[1] + down / reach * (height / 2 + gap),
        )
        room = frame.right - frame.left - width, frame.bottom - frame.top - height
        return Box.around(Box.around(frame.centre, *room).nearest(centre), width, height)


def _overlaps(boxes: Sequence[Box], others: Sequence[Box]) -> np.ndarray:
    """The area that each box shares with the others."""
    ours, theirs = np.array(boxes)[:, None], np.array(others).reshape(-1, 4)
    sides = np.minimum(ours[..., 2:], theirs[:, 2:]) - np.maximum(ours[..., :2], theirs[:, :2])
    return np.asarray(sides.clip(0).prod(axis=2).sum(axis=1))
