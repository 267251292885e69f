"""A vendor's copy names no other vendor, in any byte."""

import csv
import io
import json
import re
import zipfile

import pypdf
import pytest

from tests.export.feeds import OPEN_NS, members, signed, sources
from tests.report.feeds import audited, trades
from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.errors import SettingError
from tsrecon.export.reports import report_bytes
from tsrecon.export.vendor_renderer import VendorRenderer
from tsrecon.feeds.sources import MemorySource

EVENTS, LOST, BREACHES, SWAPPED = 200, range(100, 110), (10, 20, 30), 50


def stamp_ns(event, lag_ns=0):
    return OPEN_NS + event * 1_000_000_007 + lag_ns


def audit(first, second):
    """`mine` is late three times, loses ten events and swaps two. The others' names are wherever text can be."""

    def rival(name, lag_ns):
        rows = [f"{stamp_ns(event, lag_ns)},{name}.X,{event + 1},10.25,{name} feed" for event in range(EVENTS)]
        lines = [f"{name}_time,symbol,trade_id,price,remark", *rows, f"{name},{name}.X,0,1,", ""]
        return MemorySource(f"{name}-ticks.csv", "\n".join(lines).encode(), vendor=name)

    events = [event for event in range(EVENTS) if event not in LOST]
    events[SWAPPED : SWAPPED + 2] = SWAPPED + 1, SWAPPED
    rows = [f"{stamp_ns(event, 9_000_000 if event in BREACHES else 500)},OWN,{event + 1},10.25" for event in events]
    lines = [f"unlike_{first},symbol,trade_id,price", *rows, "soon,OWN,0,1", ""]
    spellings = {"mine": "OWN", first: f"{first}.X", second: f"{second}.X"}
    return reconcile(
        [
            rival(first, 1_111),
            MemorySource(f"mine-vs-{first}.csv", "\n".join(lines).encode(), vendor="mine"),
            rival(second, 2_222),
        ],
        time={"mine": f"unlike_{first}", first: f"{first}_time", second: f"{second}_time"},
        symbol_map=[{"vendor": name, "raw": raw, "canonical": f"{second}.X"} for name, raw in spellings.items()],
        max_skew=["5ms", {first: {"mine": "4ms"}}],
        left_out=f"{second}-late.csv",
    )


def unpacked(content):
    """The bytes themselves, and those of every member, stream and page in them."""
    yield content
    if content.startswith(b"PK"):
        for name, member in members(content).items():
            yield name.encode()
            yield from unpacked(member)
    elif content.startswith(b"%PDF"):
        pdf = pypdf.PdfReader(io.BytesIO(content))
        objects = (pdf.get_object(number) for number in range(1, pdf.trailer["/Size"]))
        yield from (each.get_data() if hasattr(each, "get_data") else repr(each).encode() for each in objects)
        yield from ("".join(page.extract_text().split()).encode() for page in pdf.pages)


def found(words, content):
    spelt = [(word, word.encode(encoding)) for word in words for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    return {word for part in unpacked(content) for word, code in spelt if code.lower() in part.lower()}


def rows_of(proof, code):
    (content,) = (content for name, content in members(proof).items() if name.endswith(f"{code}.csv"))
    return list(csv.DictReader(content.decode().splitlines()))


@pytest.fixture(scope="module")
def run():
    return audit("alpha", "delta")


@pytest.fixture(scope="module")
def proof(run):
    return report_bytes(run, ".zip", for_="mine")


@pytest.mark.parametrize("suffix", [".zip", ".pdf", ".html", ".xlsx", ".json"])
def test_no_byte_has_another_vendors_name_file_or_row(run, suffix):
    secrets = ["alpha", "delta", "-ticks.csv", str(stamp_ns(10, 1_111)), str(stamp_ns(LOST[0], 1_111))]
    secrets += [each["sha256"] for each in run.to_dict()["inputs"] if each["vendors"] != ["mine"]]
    copy = report_bytes(run, suffix, for_="mine", signoff=signed(run, "alpha is cheaper."))
    assert found([*secrets, "mine"], copy) == {"mine"}


def test_the_search_finds_names_in_a_whole_report(run):
    assert found(["alpha", "delta"], report_bytes(run, ".pdf")) == {"alpha", "delta"}


def test_the_copy_is_the_same_when_the_others_are_named_by_common_words(run):
    def contents(report):
        renderer = VendorRenderer(report, "mine")
        texts = [renderer.html.decode(), renderer.json.decode()]
        texts += [each.listing.frame().write_csv() for each in renderer.exceptions]
        return [re.sub("[0-9a-f]{64}", "hash", text) for text in texts]

    assert contents(audit("a", "feed")) == contents(run)


def test_the_proof_has_the_vendors_own_rows(proof):
    breaches = rows_of(proof, "skew_breach")
    assert [(row["line"], row["symbol"], row["raw_timestamp"]) for row in breaches] == [
        (str(event + 2), "OWN", str(stamp_ns(event, 9_000_000))) for event in BREACHES
    ]
    assert {row["skew_ns"] for row in breaches} == {str(9_000_000 - 1_111)}
    assert [(row["symbol"], row["event_key"]) for row in rows_of(proof, "missing_events")] == [
        ("OWN", str(event + 1)) for event in LOST
    ]
    assert [row["event_key"] for row in rows_of(proof, "out_of_order")] == [str(SWAPPED + 1)]
    assert [row["raw_timestamp"] for row in rows_of(proof, "rejected_rows")] == ["soon"]
    assert "mine lacks 10 of another feed's 200 events (5%)" in members(proof)["note.txt"].decode()


def one_file(tmp_path):
    """Three vendors' rows, of which Osprey's are late. The last row is malformed, and could be anyone's."""
    lags = {"Kestrel": 0, "mine": 700, "Osprey": 9_000_000}
    rows = [f"{name},{stamp_ns(event, lag)},OSPREY:X,{event + 1}" for event in range(60) for name, lag in lags.items()]
    rows += [f"mine,{stamp_ns(3)},OSPREY:X,61", "mine,Osprey,OSPREY:X,62", "mine,1,Kestrel,2,3,4"]
    (tmp_path / "all.csv").write_text("\n".join(["vendor,timestamp,symbol,trade_id", *rows, ""]))
    return str(tmp_path / "all.csv")


def test_a_file_that_vendors_share_gives_away_nothing(tmp_path):
    assert main(["audit", one_file(tmp_path), "--for", "mine", "--report", str(tmp_path / "proof.zip")]) == 1
    proof = (tmp_path / "proof.zip").read_bytes()
    assert found(["Kestrel", "Osprey", "all.csv"], proof) == set()
    assert [row["event_key"] for row in rows_of(proof, "out_of_order")] == ["61"]
    with zipfile.ZipFile(io.BytesIO(proof)) as archive:
        assert json.loads(archive.read("result.json"))["checks"]["skew"] == "pass"


def test_a_sound_vendor_passes_in_a_run_that_fails(tmp_path):
    (tmp_path / "settings.toml").write_text('for = "Kestrel"\nskip = "coverage"')
    report = reconcile([one_file(tmp_path)], settings=tmp_path / "settings.toml")
    copy = json.loads(report_bytes(report, ".json"))
    assert (report.verdict, copy["verdict"], copy["findings"]) == ("fail", "pass", [])
    assert [check for check, status in copy["checks"].items() if status == "not_checked"] == ["precision", "coverage"]


def test_events_that_others_lack_leave_no_doubt_on_the_vendor_that_has_them():
    rows = trades()
    report = audited(mine=rows, b=rows[::2], c=rows[::2])
    copies = [json.loads(report_bytes(report, ".json", for_=vendor)) for vendor in ("mine", "b")]
    assert [copy["verdict"] for copy in copies] == ["pass", "inconclusive"]


def test_what_would_name_the_others_is_refused(run, tmp_path, capsys):
    with pytest.raises(SettingError, match="cannot hold the inputs"):
        report_bytes(run, ".zip", for_="mine", with_inputs=True)
    for vendor in ("nobody", ""):
        with pytest.raises(SettingError, match="but the vendors are"):
            report_bytes(run, ".pdf", for_=vendor)
    outputs = ["--report", str(tmp_path / "a.pdf"), "--matches", str(tmp_path / "a.csv")]
    assert main(["audit", one_file(tmp_path), "--for", "mine", *outputs]) == 2
    assert "--matches gives every vendor's name" in capsys.readouterr().err


def test_the_export_page_swaps_the_pack_for_a_vendors_proof():
    visitor = FeedsPage().upload({each.name: each.data for each in sources()}).click("Audit")
    visitor.go_to("export")
    (choice,) = (each for each in visitor.app.selectbox if each.label == "For")
    choice.select("bravo").run()
    labels = [button.proto.label for button in visitor.app.get("download_button")]
    assert "Download the proof" in labels and "Download evidence pack" not in labels
