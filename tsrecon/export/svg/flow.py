"""Counts that pass through stages, as ribbons between columns of nodes."""

from collections import Counter
from graphlib import TopologicalSorter

from tsrecon.charts.model import Flow
from tsrecon.charts.palette import NEUTRAL
from tsrecon.export.svg.canvas import WIDTH, Canvas, element, number, shortened

_BODY = 170
_NODE_WIDTH = 9
_LABEL_HEIGHT = 28
_LAST_LABEL = 170


def draw_flow(canvas: Canvas, chart: Flow) -> float:
    links = [link for link in chart.links if link[2] > 0]
    if not links:
        return 1
    stages = _stages(links)
    entering, leaving = Counter[str](), Counter[str]()
    for source, target, count in links:
        leaving[source] += count
        entering[target] += count
    sizes, totals = entering | leaving, Counter[int]()
    for node, stage in stages.items():
        totals[stage] += sizes[node]
    scale, step = _BODY / max(totals.values()), (WIDTH - _LAST_LABEL - _NODE_WIDTH) / max(stages.values())

    tops, filled = {}, dict.fromkeys(totals, 6.0)
    for node, stage in stages.items():
        tops[node] = filled[stage]
        filled[stage] += max(sizes[node] * scale, _LABEL_HEIGHT) + 8
    exits, entries = dict(tops), dict(tops)
    for source, target, count in links:
        x1, x2, depth = stages[source] * step + _NODE_WIDTH, stages[target] * step, max(count * scale, 1)
        y1, y2, bend = exits[source], entries[target], (x1 + x2) / 2
        upper = " ".join(map(number, (bend, y1, bend, y2, x2, y2)))
        lower = " ".join(map(number, (bend, y2 + depth, bend, y1 + depth, x1, y1 + depth)))
        path = f"M{number(x1)} {number(y1)}C{upper}v{number(depth)}C{lower}z"
        tip = canvas.tip(f"{source} to {target}: {count:,}")
        canvas.add(element("path", tip, d=path, fill=NEUTRAL, fill_opacity="0.25"))
        exits[source] += count * scale
        entries[target] += count * scale
    for node, stage in stages.items():
        x, y = stage * step, tops[node]
        canvas.add(
            element("rect", x=x, y=y, width=_NODE_WIDTH, height=max(sizes[node] * scale, 1.5), fill_opacity="0.7")
        )
        room = (_LAST_LABEL if stage == max(totals) else step - _NODE_WIDTH) - 8
        canvas.text(x + _NODE_WIDTH + 5, y + 11, shortened(node, room))
        canvas.text(x + _NODE_WIDTH + 5, y + 24, f"{sizes[node]:,}", size=10.5)
    return max(filled.values())


def _stages(links: list[tuple[str, str, int]]) -> dict[str, int]:
    """Each node's column, by the longest path to it, in the order in which the links name them."""
    before: dict[str, list[str]] = {}
    for source, target, _ in links:
        before.setdefault(source, [])
        before.setdefault(target, []).append(source)
    stages = dict.fromkeys(before, 0)
    for node in TopologicalSorter(before).static_order():
        stages[node] = max((stages[source] + 1 for source in before[node]), default=0)
    return stages
