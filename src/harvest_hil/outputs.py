"""An output folder in which only our own earlier files are ever replaced, and only as we left them."""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO

from harvest_hil.errors import InputError

LEDGER = ".harvest-hil"
_OPEN = ""
"""In place of a digest: the file is being written, or its command was killed."""
_writing: list["OutputFolder"] = []


class OutputFolder:
    """Lists what it writes in a hidden file, so that a later command knows ours from the user's."""

    def __init__(self, root: Path, purpose: str = "results") -> None:
        """A file is replaced only for the same purpose: predicted masks never replace rendered labels."""
        self.root = root
        self._purpose = purpose
        self._claimed: set[str] = set()
        self._digests: dict[str, str] = {}
        with suppress(FileNotFoundError, csv.Error), self._ledger("r") as ledger:
            for row in csv.reader(ledger, csv.excel_tab):
                if len(row) > 1 and row[0] == purpose:
                    self._digests[row[1]] = "".join(row[2:])

    def check(self, names: Iterable[str]) -> None:
        """Refuses before any work is done, rather than after."""
        for name in names:
            path = self.root / name
            if not (path.is_symlink() or path.exists()):
                continue
            if path.is_symlink() or name not in self._digests:
                raise InputError(f"{path} exists and was not written by this command; choose another folder")
            if self._digests[name] != _OPEN and self._digests[name] != _digest(path):
                raise InputError(
                    f"{path} has changed since it was written; move it, or choose another folder"
                )

    def claim(self, name: str) -> Path:
        """The path to write `name` to, with its folder made."""
        self.check([name])
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not self._claimed:
            _writing.append(self)
        if name not in self._claimed:
            self._claimed.add(name)
            self._note({name: _OPEN})
        return path

    def seal(self) -> None:
        """Notes what each claimed file holds, so that one which the user edits becomes theirs."""
        self._note({name: _digest(self.root / name) for name in sorted(self._claimed)})
        self._claimed.clear()

    def _note(self, digests: dict[str, str]) -> None:
        self._digests |= digests
        with self._ledger("a") as ledger:
            csv.writer(ledger, csv.excel_tab).writerows((self._purpose, *each) for each in digests.items())

    def _ledger(self, mode: str) -> IO[str]:
        return (self.root / LEDGER).open(mode, encoding="utf-8", errors="surrogateescape", newline="")


@contextmanager
def sealing() -> Iterator[None]:
    """Seals every folder that is written to inside it, however it ends."""
    earlier = len(_writing)
    try:
        yield
    finally:
        while len(_writing) > earlier:
            with suppress(OSError):  # A full disk, or a folder since removed, has been reported already.
                _writing.pop().seal()


def _digest(path: Path) -> str:
    """Of the content, since copying a folder changes its files' times."""
    if not path.is_file():
        return "absent"
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:16]


def new_folder(parent: Path = Path("runs")) -> Path:
    """No run's results replace another's unless --out says so."""
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        folder = Path(parent, stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder
