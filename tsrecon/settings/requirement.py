"""A required precision: a tier, a duration, or a regulatory preset used as a yardstick."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.stamps.text import format_duration, parse_duration, spell_duration
from tsrecon.stamps.tiers import TIERS, UNITS, PrecisionTier


@dataclass(frozen=True)
class Preset:
    description: str
    granularity_ns: int
    divergence_ns: int
    reference: str
    source: str
    verified: str


@cache
def preset_table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("presets.toml").read_text("utf-8"))


def presets() -> dict[str, Preset]:
    return {name: Preset(**facts) for name, facts in preset_table()["presets"].items()}


@dataclass(frozen=True)
class Requirement:
    """A required precision: a tier, a duration or a preset, which the step of a feed's stamps must meet."""

    name: str
    step_ns: int
    is_tier: bool = False
    preset: Preset | None = None

    @classmethod
    def parse(cls, value: object) -> "Requirement":
        text = str(value).strip()
        tier = TIERS[UNITS.index(text.lower())] if text.lower() in UNITS else text.upper()
        if tier in TIERS:
            return cls(str(tier), PrecisionTier(tier).step_ns, is_tier=True)
        if preset := presets().get(text.lower()):
            return cls(text.lower(), preset.granularity_ns, preset=preset)
        if not text[:1].isdigit():
            raise SettingError(
                f"{text!r} is not a tier ({', '.join(TIERS)}), a duration such as 100ns, "
                f"or a preset ({', '.join(presets())})."
            )
        step_ns = parse_duration(text)
        if not step_ns:
            raise SettingError("A required step is 1ns or more.")
        return cls(spell_duration(step_ns), step_ns)

    def __str__(self) -> str:
        return self.name

    @property
    def limit_ns(self) -> int:
        """The coarsest step that meets it. A tier takes in every step short of the next tier's."""
        return 1_000 * self.step_ns - 1 if self.is_tier else self.step_ns

    @property
    def in_words(self) -> str:
        if self.preset:
            return f"the {format_duration(self.step_ns)} of preset {self.name}"
        return f"the required {self.name.lower() if self.is_tier else format_duration(self.step_ns)}"
