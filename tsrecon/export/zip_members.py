"""A zip's members, described so that the same result gives the same bytes on any machine."""

import zipfile


def zip_member(name: str, *, is_stored: bool = False) -> zipfile.ZipInfo:
    """A member with a fixed date, system (Unix) and mode. One that `is_stored` is not compressed."""
    info = zipfile.ZipInfo(name)
    info.create_system, info.external_attr = 3, 0o100644 << 16
    info.compress_type = zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
    return info
