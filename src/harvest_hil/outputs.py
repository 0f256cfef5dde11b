"""An output folder in which only our own earlier files are ever replaced."""

from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from harvest_hil.errors import InputError

LEDGER = ".harvest-hil"


class OutputFolder:
    """Lists what it writes in a hidden file, so that a later command knows ours from the user's."""

    def __init__(self, root: Path, purpose: str = "results") -> None:
        """A file is replaced only for the same purpose: predicted masks never replace rendered labels."""
        self.root = root
        self._purpose = purpose
        ledger = root / LEDGER
        self._ours = set(ledger.read_text("utf-8").splitlines()) if ledger.is_file() else set()

    def check(self, names: Iterable[str]) -> None:
        """Refuses before any work is done, rather than after."""
        for name in names:
            path = self.root / name
            if path.is_symlink() or (path.exists() and self._entry(name) not in self._ours):
                raise InputError(f"{path} exists and was not written by this command; choose another folder")

    def claim(self, name: str) -> Path:
        """The path to write `name` to, with its folder made."""
        self.check([name])
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if (entry := self._entry(name)) not in self._ours:
            self._ours.add(entry)
            with (self.root / LEDGER).open("a", encoding="utf-8") as ledger:
                ledger.write(entry + "\n")
        return path

    def _entry(self, name: str) -> str:
        return f"{self._purpose}\t{name}"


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
