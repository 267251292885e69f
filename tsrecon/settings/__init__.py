"""Everything that a run can be told, under the same names in the library, on the command line and in TOML.

`option` declares an option once, as a field of a group such as `Thresholds`. `model` joins the groups as `Settings`.
"""

from tsrecon.settings.model import GROUPS, OPTIONS, RESULT_GROUPS, Settings

__all__ = ["GROUPS", "OPTIONS", "RESULT_GROUPS", "Settings"]
