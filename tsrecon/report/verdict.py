"""From the checks' findings to a verdict: allowances, ranking, and what was not checked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from tsrecon.checks import finding_codes
from tsrecon.checks.outcome import MINOR_NOTES, Finding, Outcome, Severity
from tsrecon.errors import SettingError
from tsrecon.messages import setting
from tsrecon.report.unaccounted import unaccounted_findings
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import CHECKS, pair_keys, split_allowed

LIMITS = (
    "This report compares timestamps in the files supplied. It does not measure any clock against UTC and is not "
    "evidence of clock traceability."
)
SKIPPED = "skipped on request"


@dataclass(frozen=True)
class CheckStatus:
    """How one check ended: pass, fail, inconclusive (checked only in part) or not_checked.

    `detail` says how much was checked, or why nothing was.
    """

    status: str
    detail: str


class VerdictError(Exception):
    """An audit that was made, and did not pass. `findings` are those that stand in the way."""

    def __init__(self, verdict: str, findings: Iterable[Finding]) -> None:
        self.verdict = verdict
        self.findings = tuple(each for each in findings if each.severity is not Severity.NOTE)
        lines = (f"{each.severity}: {each.headline.in_keywords()} [{each.code}]" for each in self.findings)
        super().__init__("\n".join([f"The verdict is {verdict}.", *lines]))

    def __reduce__(self) -> tuple[object, ...]:
        """Findings hold their run's ticks, so they stay behind when a worker process sends the error back."""
        return type(self), (self.verdict, ()), {"args": self.args}


def refuse_unknown_codes(settings: Settings) -> None:
    codes = finding_codes().keys() - {MINOR_NOTES}
    for key, _ in settings.thresholds.allow:
        if (code := split_allowed(key)[1]) not in codes:
            raise SettingError(
                f"{setting('allow')}: there is no finding {code!r}. Use one of {', '.join(sorted(codes))}."
            )


def refuse_unknown_vendors(settings: Settings, vendors: tuple[str, ...]) -> None:
    """Refuse a threshold for a misspelt vendor, which would silently check nothing."""
    pairs = {key for a, b in combinations(vendors, 2) for key in pair_keys(a, b)}
    thresholds = settings.thresholds
    allowed = [split_allowed(key)[0] for key, _ in thresholds.allow]
    unknown = [
        *(("allow", vendor) for vendor in allowed if vendor and vendor not in vendors),
        *(("expected_delay", vendor) for vendor, _ in thresholds.expected_delay if vendor not in vendors),
        *(("require", vendor) for vendor, _ in thresholds.require if vendor and vendor not in vendors),
        *(("prefer", vendor) for vendor in settings.market.prefer if vendor not in vendors),
        *(("max_latency", vendor) for vendor, _ in thresholds.max_latency if vendor and vendor not in vendors),
        *(("precedes", vendor) for pair in thresholds.precedes for vendor in pair if vendor not in vendors),
        *(("subset", vendor) for vendor, _ in thresholds.subset if vendor not in vendors),
        *(("max_skew", ",".join(pair)) for pair, _ in thresholds.max_skew if pair and pair not in pairs),
    ]
    for option, name in unknown:
        raise SettingError(f"{setting(option)} names {name!r}, but the vendors are {', '.join(vendors)}.")


def refuse_unknown_recipient(vendor: str | None, vendors: tuple[str, ...]) -> None:
    """Refuse an unknown `--for`. Judging does not, since a batch goes on past a day without that vendor."""
    if vendor not in (None, *vendors):
        raise SettingError(f"{setting('for')} names {vendor!r}, but the vendors are {', '.join(vendors)}.")


def ranked_findings(outcomes: Iterable[Outcome], settings: Settings) -> tuple[Finding, ...]:
    """The findings of the checks that are not skipped, with allowances applied, in the order of `rank`."""

    def allowed(finding: Finding) -> Finding:
        allowance = settings.thresholds.allowance(finding.code, finding.subjects)
        if allowance is None or not finding.is_allowable or not finding.count:
            return finding
        is_within = allowance.covers(finding.count, finding.total)
        return replace(
            finding.remarked(f"That is {'within' if is_within else 'over'} the allowance of {allowance}."),
            severity=Severity.NOTE if is_within else Severity.PROBLEM,
            allowance=str(allowance),
        )

    def with_advice(finding: Finding) -> Finding:
        is_ordered = any({*finding.vendors} <= {*pair} for pair in settings.thresholds.precedes)
        if is_ordered and finding.topic == "matching" and finding.severity is not Severity.NOTE:
            return finding.remarked(f"To check only the records' order, add {setting('skip', 'skew,coverage')}.")
        return finding

    findings = (with_advice(finding) for outcome in outcomes for finding in outcome.findings)
    wanted = [allowed(each) for each in findings if not each.is_skipped(settings.thresholds)]
    wanted += [allowed(each) for each in unaccounted_findings(wanted) if not each.is_skipped(settings.thresholds)]
    return tuple(sorted(wanted, key=rank))


def rank(finding: Finding) -> tuple[object, ...]:
    """The sort key of findings: by severity, with addenda last, then by rate and by count."""
    rate = finding.count / max(finding.total, 1)
    return finding.severity.order, finding.is_addendum, -rate, -finding.count, finding.code, finding.vendors


def verdict_of(severities: Collection[str]) -> str:
    """The verdict that findings of these severities give."""
    if Severity.PROBLEM in severities:
        return "fail"
    return "inconclusive" if Severity.INCONCLUSIVE in severities else "pass"


def check_statuses(
    outcomes: Iterable[Outcome], findings: Sequence[Finding], settings: Settings
) -> dict[str, CheckStatus]:
    reasons: dict[str, str] = {}
    scopes: dict[str, str] = {}
    for outcome in outcomes:
        reasons |= outcome.not_checked
        scopes |= outcome.scope

    def status_of(check: str) -> CheckStatus:
        if check in settings.thresholds.skip:
            return CheckStatus("not_checked", SKIPPED)
        status = verdict_of({finding.severity for finding in findings if check in finding.checks})
        if check in reasons:
            return CheckStatus(status if status == "fail" else "not_checked", reasons[check])
        return CheckStatus(status, scopes[check])

    return {check: status_of(check) for check in CHECKS}
