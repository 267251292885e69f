"""A label that is too long for a printed chart keeps what matters."""

from tsrecon.charts.model import Plot
from tsrecon.charts.rows import VendorRows
from tsrecon.export.svg import chart_drawing
from tsrecon.export.svg.canvas import text_width


def test_a_long_vendor_name_gives_way_to_its_figure():
    rows = VendorRows(["a", "b"])
    axis = rows.axis(["northgate_2025-06-02_trades: −8.12 ms", "b: +1 ms"])
    texts = [label["text"] for label in chart_drawing(Plot("", axis, axis, []))["labels"] if label["anchor"] == "end"]
    long = next(text for text in texts if text.startswith("northgate"))
    assert (long.endswith(": −8.12 ms"), text_width(long) <= 150, "b: +1 ms" in texts) == (True, True, True)
