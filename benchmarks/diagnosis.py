"""Measure how often the clock check finds planted faults, and how often it cries wolf.

Run from the repository's root: python -m benchmarks.diagnosis
"""

import argparse
import sys
from collections import Counter
from functools import partial

from tests.checks.clocks.simulator import (
    MS,
    clean,
    days,
    faulty,
    latency_findings,
    score,
    stepped_overnight,
    under_load,
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=300, help="this many faulty runs, and as many clean ones of each length"
    )
    parser.add_argument("--first-seed", type=int, default=100_000, help="seeds below 100000 were used for tuning")
    parser.add_argument("--without-ids", action="store_true", help="leave only prices and sizes to match by")
    args = parser.parse_args()
    scored = partial(score, has_ids=not args.without_ids)
    planted, missed = Counter[str](), Counter[str]()
    wrong = alarms = alarms_over_days = found_overnight = alarms_under_load = found_in_one_file = 0
    for seed in range(args.first_seed, args.first_seed + args.runs):
        session = faulty(seed)
        misses, extras = scored(session)
        false_findings = scored(clean(seed + args.runs))[1]
        over_days = scored(days(seed))[1]
        alarms_over_days += bool(over_days)
        found_overnight += not scored(stepped_overnight(seed))[0]
        under_load_findings = latency_findings(under_load(seed))
        alarms_under_load += bool(under_load_findings)
        found_in_one_file += bool(latency_findings(under_load(seed, step_ns=250 * MS)))
        planted.update(fault.code for fault in session.planted)
        missed.update(fault.code for fault in misses)
        wrong += bool(extras)
        alarms += bool(false_findings)
        for fault in misses:
            print(f"faulty {seed}: missed {fault}", file=sys.stderr)
        unplanted = {f"faulty {seed}": extras, f"clean {seed + args.runs}": false_findings, f"days {seed}": over_days}
        unplanted[f"under load {seed}"] = under_load_findings
        for run, findings in unplanted.items():
            for finding in findings:
                print(f"{run}: {finding.message}", file=sys.stderr)
    for code, count in sorted(planted.items()):
        print(f"{code}: found {count - missed[code]} of {count} ({1 - missed[code] / count:.1%})")
    print(f"faulty runs with a finding that matches no planted fault: {wrong} of {args.runs}")
    print(f"clean runs with a clock finding: {alarms} of {args.runs}")
    print(f"clean runs of several days with a clock finding: {alarms_over_days} of {args.runs}")
    print(f"steps planted overnight: found {found_overnight} of {args.runs}")
    print(f"single files whose latency follows the load, with a clock finding: {alarms_under_load} of {args.runs}")
    print(f"steps of 250 ms planted in those: found {found_in_one_file} of {args.runs}")
    misses_many = any(missed[code] > 0.05 * count for code, count in planted.items())
    return int(misses_many or max(alarms, alarms_over_days, alarms_under_load) > 0.01 * args.runs)


if __name__ == "__main__":
    sys.exit(main())
