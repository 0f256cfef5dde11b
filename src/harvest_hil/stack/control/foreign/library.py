"""A C shared library built against harvest_controller.h."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Mapping
from pathlib import Path

from harvest_hil.errors import InputError, RunError
from harvest_hil.stack.control.foreign.signals import Signals
from harvest_hil.stack.control.interface import DEVICE_OF

ABI = 1


class Library:
    def __init__(self, path: Path, params: Mapping[str, float]) -> None:
        try:
            self._library = library = ctypes.CDLL(str(path))
        except OSError as error:
            reason = str(error).removeprefix(f"{path}: ")
            raise InputError(f"not a shared library that this computer can load ({reason})") from None
        for symbol in ("harvest_abi", "harvest_step"):
            if not hasattr(library, symbol):
                raise InputError(f"it does not export {symbol}; see harvest_controller.h")
        if (abi := library.harvest_abi()) != ABI:
            raise InputError(f"it was built for version {abi} of harvest_controller.h, and this is {ABI}")
        for name, value in params.items():
            if not hasattr(library, "harvest_param"):
                raise InputError("it does not export harvest_param, so it takes no params")
            if library.harvest_param(name.encode(), ctypes.c_double(value)):
                raise InputError(f"it refused the param {name} = {value:g}")
        if hasattr(library, "harvest_start") and (status := library.harvest_start()):
            raise InputError(f"harvest_start returned {status}")

    def step(self, signals: Signals) -> dict[str, float]:
        commanded = [signals[f"commanded_{name}"] for name in DEVICE_OF]
        out = _doubles(commanded)
        if status := self._library.harvest_step(_doubles(list(signals.values())), out):
            raise RunError(f"harvest_step returned {status}")
        # The ground speed is NaN on the way in where the controller does not drive, and may stay so.
        triples = zip(DEVICE_OF, commanded, out, strict=True)
        return {name: new for name, old, new in triples if old is not None or not math.isnan(new)}

    def stop(self) -> None:
        if hasattr(self._library, "harvest_stop"):
            self._library.harvest_stop()


def _doubles(values: list[float | None]) -> ctypes.Array[ctypes.c_double]:
    return (ctypes.c_double * len(values))(*(math.nan if value is None else value for value in values))
