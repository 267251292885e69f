"""Where the sample feeds are."""

from pathlib import Path


def samples_folder() -> Path:
    """Inside an installed package, or beside the package in a checkout. Its `settings.toml` names the files."""
    package = Path(__file__).parent.parent
    installed = package / "_dashboard" / "sample_feeds"
    return installed if installed.is_dir() else package.parent / "sample_feeds"
