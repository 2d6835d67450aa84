"""Lays out Works by their dependencies, from left to right. No edge passes behind a Work."""

from dataclasses import dataclass, field
from statistics import fmean

from runs.actions.relations.portfolios import in_stages
from works.models import Work

# The size of a node and of a lane, and the gaps between them, as the stylesheet has them.
WIDTH, HEIGHT, LANE, COLUMN_GAP, ROW_GAP = 232, 104, 8, 56, 12


@dataclass(eq=False)
class Slot:
    """A place in a column: a Work's node, or a lane through which an earlier Work's edges cross the column."""

    source: Work
    is_lane: bool
    after: list["Slot"] = field(default_factory=list)
    middle: int = 0


@dataclass(frozen=True)
class Graph:
    stages: list[list[Slot]]
    # Each edge's SVG path, and whether the Work that it comes from is delivered.
    edges: list[tuple[str, bool]]


def graph_of(works: list[Work]) -> Graph:
    stages = _slots(in_stages(works))
    edges = []
    for column, stage in enumerate(stages):
        _arrange(stage)
        edges += [(_path(start, end, column), start.source.is_delivered) for end in stage for start in end.after]
    return Graph(stages, edges)


def _slots(stages: list[list[Work]]) -> list[list[Slot]]:
    last_needed = {
        needed.id: column for column, stage in enumerate(stages) for work in stage for needed in work.depends_on.all()
    }
    columns: list[list[Slot]] = []
    for column, stage in enumerate(stages):
        before = {slot.source.id: slot for slot in columns[-1]} if columns else {}
        nodes = [Slot(work, False, [before[n.id] for n in work.depends_on.all() if n.id in before]) for work in stage]
        lanes = [Slot(slot.source, True, [slot]) for key, slot in before.items() if last_needed.get(key, 0) > column]
        columns.append(nodes + lanes)
    # In the first column, Works without dependents go to the bottom, where no edge crosses them.
    for first in columns[:1]:
        first.sort(key=lambda slot: slot.source.id not in last_needed)
    return columns


def _arrange(stage: list[Slot]) -> None:
    """Position a stage's slots near their dependencies, so that few edges cross."""
    stage.sort(key=lambda slot: fmean([each.middle for each in slot.after] or [0]))
    top = 0
    for slot in stage:
        height = LANE if slot.is_lane else HEIGHT
        slot.middle = top + height // 2
        top += height + ROW_GAP


def _path(start: Slot, end: Slot, column: int) -> str:
    right = column * (WIDTH + COLUMN_GAP)
    left, bend = right - COLUMN_GAP, right - COLUMN_GAP // 2
    curve = f"M{left} {start.middle}C{bend} {start.middle} {bend - 6} {end.middle} {right - 6} {end.middle}"
    return f"{curve}h{WIDTH + 6}" if end.is_lane else f"{curve}h5m-4-4 4 4-4 4"
