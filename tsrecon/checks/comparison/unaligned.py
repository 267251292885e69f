"""Say why a vendor that shares no key was not matched by its contents either."""

import numpy as np

from tsrecon.checks.wording import listed
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.matching.contents import shared_places
from tsrecon.messages import setting
from tsrecon.settings.market import AUTO
from tsrecon.tape.run import Run

_NAME_A_KEY = f"If a column is an id that the vendors share, name it with {setting('key')}."


def why_keyless(run: Run, vendor: str, others: list[str]) -> str:
    """The advice for a vendor that has no key, and whose contents were not tried."""
    tape = run.tape
    if not any(shared_places(tape, [vendor, other]) for other in others):
        unpriced = [
            name
            for name in (vendor, *others)
            if not any(role in each.plan.roles for each in tape.inputs_of(name) for role in PRICE_ROLES)
        ]
        if unpriced:
            naming = f"Name it with {setting('price_column')}, or an id that the vendors share with {setting('key')}."
            return f"It has no event key, and no column of prices was recognised for {listed(unpriced)}. {naming}"
        return f"It has no event key, and no price or size that another vendor has too. {_NAME_A_KEY}"
    if run.match != AUTO:
        return f"It lacks what {setting('match', run.match)} matches by. Leave that out."
    return f"It has no event key. To match records by their prices and sizes, give {setting('match', 'content')}."


def why_nothing_aligned(run: Run, vendor: str, others: list[str]) -> tuple[str, str]:
    """The cause and the advice for a vendor whose contents were tried, and matched nothing."""
    tape, symbols = run.tape, run.tape.lanes.symbol
    own = tape.lanes_of(vendor)
    theirs = np.any([tape.lanes_of(other) for other in others], axis=0)
    if not np.isin(symbols.codes[own], symbols.codes[theirs]).any():
        ours, rest = (listed(sorted({name or "none" for name in symbols.texts(each)})) for each in (own, theirs))
        return "symbols", (
            f"It shares no symbol with them: it has {ours}, and they have {rest}. If those are the same instruments, "
            f"map them with {setting('symbol_map')}, or give a file's symbol with {setting('symbol')}."
        )
    if run.match == "event_stamp":
        return "no_certain_match", f"Its venue's stamps match no other vendor's. Leave out {setting('match')}."
    return "no_certain_match", (
        "It shares no id with them, and no run of its prices and sizes is in another feed beyond what chance would "
        f"give: the feeds hold different events, or ticks that are too much alike. {_NAME_A_KEY}"
    )
