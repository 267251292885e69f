import numpy as np
import pytest

from tests.feeds.helpers import upload

NS = 1_700_000_000_123_456_789
POLYGON = "ticker,bid_exchange,ask_exchange,ask_price,bid_price,participant_timestamp,sip_timestamp"


@pytest.mark.parametrize(
    ("header", "row", "codes", "venues"),
    [
        ("#RIC,Date-Time,Ex/Cntrb.ID", f"IBM,{NS},{{}}", ["NYS", "THM", "DEX", "LSE"], ["N", "Q", "K", "LSE"]),
        ("EVT_TRADE_TIME_RT,EVT_TRADE_LOCAL_EXCH_SOURCE_RT", f"{NS},{{}}", ["UN", "T", "P"], ["N", "Q", "P"]),
        ("ts_event,rtype,instrument_id,publisher_id", f"{NS},0,5,{{}}", [2, 43, 82, 105], ["Q", "P", "D/Q", "XCBF"]),
        (POLYGON, f"IBM,{{}},2,1,{NS},{NS}", ["12,11", "12,12", "12.0,0.0"], ["Q/P", "Q", "Q"]),
    ],
)
def test_a_vendors_venue_codes_become_the_tapes_letters(header, row, codes, venues):
    tape = upload("\n".join([header, *map(row.format, codes)]))
    assert tape.lanes.raw_venue.texts(tape.take("lanes", np.arange(tape.ticks))).tolist() == venues
