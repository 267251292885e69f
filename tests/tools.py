"""Small makers of inputs."""

import os
import shutil
import subprocess
from glob import glob

import pytest

from tsrecon import Tick, reconcile
from tsrecon.feeds.sources import MemorySource

T0 = 1_709_303_400_000_000_001  # float64 cannot hold this value


def text_source(name, *lines):
    return MemorySource(name, "".join(f"{line}\n" for line in lines).encode())


def audit(options=None, **files):
    """Audit files given as lists of lines, by vendor."""
    return reconcile([text_source(f"{vendor}.csv", *lines) for vendor, lines in files.items()], **(options or {}))


def tick(vendor, ns, key=None, symbol="X", price=None):
    return Tick(f"{vendor}-{ns}-{key}-{symbol}", vendor, symbol, ns, "NANOSECONDS", key, price)


def stamps(report):
    return report.normalized_ticks.sort_values("arrival_index")["timestamp_ns"].tolist()


def codes(report):
    return {finding.code for finding in report.all_findings}


def rejected(report):
    return [(row["line"], row["reason"]) for row in report.to_dict()["rejected_rows"]]


def program(name, *alternatives):
    """The path of the first that is installed. With none, the test is skipped, or fails under `.ci/run`."""
    if lock := os.environ.get("TSRECON_INSTALL_LOCK"):
        subprocess.run(["flock", lock, "true"], check=True)
    folders = [*os.get_exec_path(), "/usr/sbin", *glob("/usr/lib/postgresql/*/bin")]
    paths = (shutil.which(each, path=os.pathsep.join(folders)) for each in (name, *alternatives))
    path = next(filter(None, paths), None)
    if not path:
        (pytest.fail if os.environ.get("TSRECON_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")
    return path
