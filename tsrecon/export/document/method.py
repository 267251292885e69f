"""What every report says of its method and its limits."""

from collections.abc import Mapping

from tsrecon.charts.model import Section, Table
from tsrecon.charts.verdict import RULE
from tsrecon.report.verdict import LIMITS

_METHOD = {
    "Time": "Every stamp is read as a whole number of nanoseconds in UTC. A value that cannot be read exactly is "
    "rejected and listed. A raw stamp that is one long number is an epoch time: it counts seconds, or parts of a "
    "second, since the start of 1970.",
    "Order": "A tick is late when its stamp is below the highest stamp before it, by more than the tolerance. An "
    "equal stamp is not late.",
    "Precision": "The written tier is the number of digits that a stamp shows. The delivered tier is what the feed's "
    "stamps support: nine digits that always end in six zeros deliver milliseconds. The grid is the step in which the "
    "stamps really move.",
    "Matching": "Two records of a symbol are of one event when they share an event key, or the venue's stamp and their "
    "contents, or a run of prices and sizes that chance could not have made. Closeness in time never makes a "
    "match. A repeat is the same event again, with the same price and size, and is taken at its earliest stamp. "
    "Different events under one key are told apart by what the file offers, or left uncompared.",
    "Coverage": "A vendor lacks each event that another has and it does not, anywhere in the run. Over 1% is a "
    "problem, unless the preparer said that it holds only a part. So is over 1% of repeats.",
    "Skew": "For two vendors in order of name, skew is the second one's stamp minus the first one's. It is positive "
    "when the second stamps later.",
    "Breach": "A matched event whose skew, in either direction, is over this run's threshold. Exactly the threshold is "
    "not a breach. An event is undecided when the coarser feed's grid could put it on either side.",
    "Quantiles": "Medians and percentiles are nearest-rank, so each is a value that occurred.",
    "Verdict": f"{RULE} A finding within an allowance that the preparer set is a note, and shows the allowance. A "
    "check that the preparer skipped has no findings, and is named on the first page.",
}
_LIMITS = {
    "What skew holds": "Skew mixes both vendors' clock errors with the delay between the points where they take their "
    "stamps. Two clocks that agree can both be off.",
    "What cannot be resolved": "A skew smaller than the coarser feed's grid cannot be resolved. Fine digits do not "
    "prove a fine clock.",
    "Causes": "A cause is suggested and never applied. No vendor's stamps were shifted.",
    "Thresholds": "Thresholds and presets are yardsticks that the preparer chose. The verdict is about them, and is "
    "no statement about any rule.",
}
_VERSIONS = "tzdata is the time zone database, and tsrecon code is a hash of the program's source."
HOW_TO_CHECK = {
    "tsrecon verify PACK": "Checks every file of the evidence pack against its manifest, then the sums, the result "
    "hash and the sign-off.",
    "tsrecon verify PACK FILE...": "Given the input files too, computes the result again, which must reach the same "
    "result hash, and writes the reports and exception rows again to compare them. A pack that holds its inputs "
    "needs no files.",
    "tsrecon verify PACK --key FILE": "Also proves that the pack came from the holder of that key. Get the key from "
    "them, and never from a pack.",
}
NOT_A_SIGNATURE = (
    "A self-declared name was typed and is not authenticated. A hash is not a signature: it shows that something "
    "differs from the record, and not who made the record."
)


def method(versions: Mapping[str, str]) -> Section:
    figures = [
        Table("How each figure is computed", ("Term", "Meaning"), list(_METHOD.items())),
        Table("Versions", ("Part", "Version"), list(versions.items()), _VERSIONS),
    ]
    return Section("method", "Method", "The same files, settings and versions always give the same figures.", figures)


def method_in_brief(versions: Mapping[str, str]) -> Section:
    made = f"Made with tsrecon {versions['tsrecon']} and the time zone database tzdata {versions['tzdata']}."
    where = "The workbook and the HTML report say how each figure is computed."
    return Section("method", "Method and limits", " ".join([*_LIMITS.values(), made, where]))


def limits() -> Section:
    return Section("limits", "Limits", LIMITS, [Table("Bear in mind", ("Subject", "Limit"), list(_LIMITS.items()))])
