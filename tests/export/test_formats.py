import io
import random
import re
import unicodedata
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.export.feeds import OPEN_NS, feed, members, signed
from tsrecon import reconcile
from tsrecon.charts.model import Axis, Flow, HeatMap, Plot, Rule, Section, Series
from tsrecon.export import exceptions
from tsrecon.export.document.text import legible
from tsrecon.export.fonts import printable
from tsrecon.export.pdf import pdf_bytes
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.reports import report_bytes
from tsrecon.export.svg import chart_svg
from tsrecon.feeds.sources import MemorySource
from tsrecon.report.verdict import LIMITS
from tsrecon.stamps.text import format_instant

HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "[x](http://127.0.0.1/)", "#panic()", "../../x", "<r><t>x</r>"]
SVG = "{http://www.w3.org/2000/svg}"


def pdf_pages(content):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(content)).pages]


def cells(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


def test_every_format_tells_the_same(report, pack):
    contents = members(pack)
    texts = [
        " ".join(pdf_pages(contents["report.pdf"])),
        contents["report.html"].decode(),
        " ".join(str(cell.value) for cell in cells(contents["report.xlsx"])),
    ]
    wanted = ["3 of 60 matched events (5%) exceed the 5 ms threshold", "120 of 121 rows accepted", LIMITS]
    wanted += [each["sha256"] for each in report.to_dict()["inputs"]]
    wanted += ["analyst@example.com (signed in)", "Raised with the vendor.", "A hash is not a signature", "tzdata"]
    assert [words for text in texts for words in wanted if words not in text] == []


def test_the_first_page_of_the_pdf_stands_alone(report, pack):
    content = members(pack)["report.pdf"]
    first = pdf_pages(content)[0]
    wanted = [
        "Fail",
        "Not checked",
        "exceed the 5 ms",
        "events too far apart",
        "Skew is the gap",
        LIMITS,
        signed(report).result_hash,
    ]
    wanted += ["Prepared by analyst@example.com", "reviewed by reviewer@example.com (self-declared) on 2025-03-13"]
    assert [words for words in wanted if words not in first] == []
    assert b"<pdfaid:part>2</pdfaid:part>" in content


def test_a_preset_is_printed_with_its_source_and_an_unsaved_run_is_unreviewed(report):
    html = report_bytes(report.revised(require="eu2026-hft"), ".html").decode()
    assert all(words in html for words in ("100 ns", "2025/1155", "100 µs (not measured)", "Unreviewed"))


def test_hostile_names_stay_text():
    report = reconcile(
        [MemorySource(name, feed(at == 0, HOSTILE[0], 12), vendor=name) for at, name in enumerate(HOSTILE)]
    )
    contents = members(report_bytes(report, ".zip", signoff=signed(report, "#panic() \x00\u202e"), with_inputs=True))
    assert all(re.fullmatch(r"((inputs|exceptions)/)?\w[\w.-]*", name) for name in contents)
    html = contents["report.html"].decode()
    assert "&lt;img src=x onerror=alert(1)&gt;" in html and not re.search(r'<img|<script|<r>|href="http', html)
    text = " ".join(pdf_pages(contents["report.pdf"]))
    assert [name for name in [*HOSTILE, "[U+0000][U+202E]"] if name not in text] == []
    assert b"/URI" not in contents["report.pdf"]
    written = cells(contents["report.xlsx"])
    assert {cell.data_type for cell in written} == {"s", "n"} and not any(cell.hyperlink for cell in written)
    assert set(HOSTILE) <= {cell.value for cell in written}


def test_names_in_any_script_are_set_and_a_missing_glyph_is_spelled():
    names = ["東京証券", "거래소", "سوق", "בורסה", "बाज़ार", "ตลาด", "Биржа", "சந்தை"]
    assert printable(names) == names
    assert printable(["東京\U0010fff0 x\u0378"]) == ["東京[U+10FFF0] x[U+0378]"]
    mixed = MemorySource("c.csv", feed(True), vendor=" ".join(names[2:6]))
    report = reconcile(
        [
            MemorySource("a.csv", feed(False), vendor="東京証券"),
            MemorySource("b.csv", feed(True), vendor="Биржа\U0010fff0"),
            mixed,
        ]
    )
    first = pdf_pages(report_bytes(report, ".pdf"))[0]
    assert "Биржа[U+10FFF0]" in first and "東京証券" in first


def test_any_mixture_of_letters_and_marks_can_be_set_as_pdf_a(report):
    chance = random.Random(7)
    letters = [chr(point) for point in (*range(0xA0, 0x3400), *range(0xFB00, 0x10000), *range(0x1F1E6, 0x1F700))]
    marks = [each for each in letters if unicodedata.category(each) in ("Mn", "Mc", "Me", "Cf", "Sk")]
    words = ["".join(chance.choice(chance.choice([letters, marks, "aé1 "])) for _ in range(4)) for _ in range(1500)]
    document = ReportRenderer(report).document
    section = Section("names", "Names", legible(" ".join(words)))
    assert "Names" in " ".join(pdf_pages(pdf_bytes(replace(document, printed=[section], record=[]))))


def test_a_sheet_keeps_instants_as_text_and_says_where_it_is_cut(report, pack, monkeypatch):
    values = [cell.value for cell in cells(members(pack)["report.xlsx"])]
    assert format_instant(OPEN_NS + 10 * 1_000_000_007) in values and "This sheet lists all 3 rows." in values
    assert not [value for value in values if isinstance(value, float) or (isinstance(value, int) and value > 2**53)]
    assert any(name.endswith(".png") for name in zipfile.ZipFile(io.BytesIO(members(pack)["report.xlsx"])).namelist())
    monkeypatch.setattr(exceptions, "MAX_SHEET_ROWS", 2)
    values = [cell.value for cell in cells(ReportRenderer(report).xlsx)]
    assert "This list is cut: the first 1 of 3 rows. The evidence pack has all." in values


def test_a_sheet_makes_room_for_wrapped_text_and_prints_one_page_wide(pack):
    summary = openpyxl.load_workbook(io.BytesIO(members(pack)["report.xlsx"]))["Summary"]
    heights = {row[0].value: summary.row_dimensions[row[0].row].height for row in summary.iter_rows()}
    assert heights["Terms"] >= 5 * 15
    assert summary.sheet_properties.pageSetUpPr.fitToPage and summary.page_setup.fitToHeight == 0


def test_close_bars_and_rules_keep_their_labels_apart():
    ticks = {
        3.0 * pair + side: f"vendor{pair} {word}"
        for pair in range(3)
        for side, word in enumerate(["written", "delivered"])
    }
    series = Series("a", "bars", list(ticks), [1000] * len(ticks), "#000000")
    plot = Plot("t", Axis("x", ticks), Axis("y"), [series], [Rule("y", 1, "upper"), Rule("y", -1, "lower")])
    texts = [(each.text, float(each.get("y"))) for each in ElementTree.fromstring(chart_svg(plot)).iter(SVG + "text")]
    assert sum("delivered" in text for text, _ in texts if text) == 3
    assert dict(texts)["lower"] - dict(texts)["upper"] >= 11.9


def marks(chart, tag):
    drawn = ElementTree.fromstring(chart_svg(chart)).iter(SVG + tag)
    return {each[0].text: each.attrib for each in drawn if len(each)}


def test_bars_stack_in_proportion_and_one_event_in_a_million_shows():
    series = [
        Series("a", "bars", [0, 1], [750_000, 1], "#000000", ["lower", "rare"]),
        Series("b", "bars", [0], [250_000], "#111111", ["upper"], marked=True),
    ]
    bars = marks(Plot("t", Axis("x"), Axis("y"), series), "rect")
    lower, upper, rare = (
        {key: float(value) for key, value in bars[name].items()} for name in ("lower", "upper", "rare")
    )
    assert upper["y"] + upper["height"] == pytest.approx(lower["y"], abs=0.2)
    assert lower["height"] / upper["height"] == pytest.approx(3, abs=0.02)
    assert rare["height"] >= 1


def test_a_flow_is_in_proportion_and_a_heat_map_names_its_cells():
    flow = ElementTree.fromstring(chart_svg(Flow("t", [("read", "kept", 3), ("read", "dropped", 1)])))
    read, kept, dropped = (float(each.get("height")) for each in flow.iter(SVG + "rect"))
    assert kept == 3 * dropped == 0.75 * read
    grid = marks(HeatMap("t", "x", "y", ["<b>", "c"], ["r"], [[1.0, None]], [["5 ms", "none"]]), "rect")
    assert {name: cell.get("fill") for name, cell in grid.items()} == {"r, <b>: 5 ms": "#08457e", "r, c: none": None}


_numbers = st.integers(-(2**63), 2**63).map(float) | st.floats(-1e6, 1e6).map(lambda value: round(value, 9))


@given(
    st.sampled_from(["bars", "line", "points", "band"]), st.lists(st.tuples(_numbers, st.none() | _numbers), max_size=6)
)
def test_any_series_is_drawn_as_finite_well_formed_svg(kind, points):
    xs, ys = [x for x, _ in points], [y for _, y in points]
    series = Series('<"&>', kind, xs, ys, "#0072B2", ["</svg>"] * len(xs), low=ys[::-1])
    svg = chart_svg(Plot('"<', Axis("<"), Axis("&"), [series], [Rule("x", x, "<") for x in xs[:1]]))
    assert ElementTree.fromstring(svg).get("aria-label") == '"<.'
    assert not re.search(r"\b(nan|inf)\b", svg)
