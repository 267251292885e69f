"""A whole store as one zip file: the database, the inputs that it holds, and the saved profiles."""

import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from tsrecon.export.files import check_path, writing
from tsrecon.messages import embed, setting
from tsrecon.store.database import DATABASE_NAME, StoreError, explained, make_private_folder, reading
from tsrecon.store.saved import Store

_PROFILES = "profiles"
_MEMBER = re.compile(rf"{re.escape(DATABASE_NAME)}|inputs/[0-9a-f]{{64}}|{_PROFILES}/[^/\\:]+\.toml")


def back_up(store: Store, path: Path) -> int:
    """Write the backup, and return the number of runs. It is safe while the store is in use."""
    check_path(path, [".zip"])
    store.refuse_empty()
    with explained(store.folder), tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        snapshot = Store(Path(scratch))
        with reading(store.folder) as database, closing(sqlite3.connect(snapshot.folder / DATABASE_NAME)) as copy:
            database.backup(copy)
        files = [*map(store.inputs.path, snapshot.held_inputs()), *sorted(store.folder.glob(f"{_PROFILES}/*.toml"))]
        with writing(path) as file:
            Path(file.name).chmod(0o600)
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.write(snapshot.folder / DATABASE_NAME, DATABASE_NAME)
                # A missing input is a fault to report, and no reason to lose the rest.
                for each in filter(Path.exists, files):
                    archive.write(each, each.relative_to(store.folder).as_posix())
        return len(snapshot.runs())


def restore(store: Store, path: Path) -> int:
    """Restore into a folder with no runs. The database comes last, so a restore that is cut short can be rerun."""
    if store.runs():
        raise StoreError(
            f"{store.folder} already holds saved runs. Restore to another folder with {setting('data_dir')}."
        )
    if not path.is_file():
        raise StoreError(f"{path}: there is no such file.")
    with explained(store.folder):
        make_private_folder(store.folder)
        with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
            unpacked = Store(Path(scratch))
            names = _unpack(path, unpacked.folder)
            try:
                count = len(unpacked.runs())
            except StoreError as error:
                raise StoreError(embed(error).replace(scratch, str(path))) from error
            for name in sorted(names, key=lambda name: name == DATABASE_NAME):
                target = store.folder / name
                make_private_folder(target.parent)
                if not (name.startswith(_PROFILES) and target.exists()):
                    (unpacked.folder / name).replace(target)
    return count


def _unpack(path: Path, folder: Path) -> set[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
            if DATABASE_NAME not in names or not all(map(_MEMBER.fullmatch, names)):
                raise StoreError(f"{path} is not a backup. Give a file that `tsrecon backup` wrote.")
            for name in names:
                make_private_folder((folder / name).parent)
                (folder / name).touch(0o600)
                with archive.open(name) as member, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(member, copy)
            return names
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise StoreError(f"{path} is damaged or is not a backup ({error}). Nothing was restored.") from error
