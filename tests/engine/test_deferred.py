import copy
from dataclasses import FrozenInstanceError, field, fields, replace

import pytest

from tsrecon.checks import all_checks
from tsrecon.checks.outcome import Finding
from tsrecon.engine.deferred import DeferredDataclass


def test_a_subclass_is_a_frozen_dataclass_with_its_parents_fields():
    class Gap(DeferredDataclass):
        size_ns: int
        note: str = field(default="", compare=False)

    class Outage(Gap):
        events: int

    outage = Outage(size_ns=5, events=2)
    assert [each.name for each in fields(outage)] == ["size_ns", "note", "events"]
    assert copy.copy(outage) == replace(outage, note="ignored") != replace(outage, events=3)
    assert Gap(size_ns=5).note == ""
    with pytest.raises(FrozenInstanceError):
        outage.events = 3
    with pytest.raises(TypeError, match="events"):
        Outage(size_ns=5)


def test_every_kind_of_finding_is_a_valid_dataclass():
    """A fault in one's fields would otherwise show only when that finding is first made."""
    all_checks()
    kinds = [Finding]
    for kind in kinds:
        kinds += kind.__subclasses__()
        assert "severity" in {each.name for each in fields(kind.__new__(kind))}
    assert len(kinds) > 50
