"""A co-simulation FMU, of FMI 2 or 3, whose variables are matched to signals and settings by name."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError, describe
from harvest_hil.stack.config import unknown
from harvest_hil.stack.control.foreign.signals import NAMES, Signals
from harvest_hil.stack.control.interface import DEVICE_OF, PERIOD_S

VALID = "_valid"


class Fmu:
    def __init__(self, path: Path, params: Mapping[str, float], scratch: Path) -> None:
        try:
            import fmpy
        except ImportError:
            raise InputError("an FMU needs FMPy: pip install 'harvest-hil[fmu]'") from None
        try:
            model = fmpy.read_model_description(path, validate=False)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise InputError(f"not an FMU ({describe(error)})") from None
        if model.coSimulation is None or model.fmiVersion.startswith("1"):
            raise InputError("export it for co-simulation, as FMI 2 or 3")
        if fmpy.platform not in fmpy.supported_platforms(path):
            raise InputError(f"it has no binary for {fmpy.platform}; export or compile it on this system")
        self._inputs = _variables(model, "input", [*NAMES, *(name + VALID for name in NAMES)])
        self._outputs = {n: v for n, v in _variables(model, "output").items() if n in DEVICE_OF}
        if not self._outputs:
            raise InputError(f"none of its outputs is a setting; name them {', '.join(DEVICE_OF)}")
        parameters = _variables(model, "parameter")
        if stray := [name for name in params if name not in parameters]:
            raise InputError(unknown("parameter", stray[0], parameters))

        self._fmu = fmpy.instantiate_fmu(fmpy.extract(path, scratch), model, "CoSimulation")
        self._fmi2 = model.fmiVersion.startswith("2")
        # A fixed-step solver takes only its own step, so a second is made of several.
        experiment = model.defaultExperiment
        step_s = float((experiment and experiment.stepSize) or PERIOD_S)
        self._substeps = 1
        if not model.coSimulation.canHandleVariableCommunicationStepSize:
            self._substeps = max(1, round(PERIOD_S / step_s))
            if abs(self._substeps * step_s - PERIOD_S) > 1e-6:
                raise InputError(f"its fixed step of {step_s:g} s does not divide {PERIOD_S:g} s")
        self._taken = 0
        for name, value in params.items():
            self._set(parameters[name], value)
        if self._fmi2:
            self._fmu.setupExperiment(startTime=0.0)
        self._fmu.enterInitializationMode()

    def step(self, signals: Signals) -> dict[str, float]:
        """Its own clock counts steps, so its integrators stand still while the stack holds."""
        for name, variable in self._inputs.items():
            if name.endswith(VALID):
                self._set(variable, signals[name.removesuffix(VALID)] is not None)
            elif (value := signals[name]) is not None:  # A NaN would stay in its filters for good.
                self._set(variable, value)
        if not self._taken:
            self._fmu.exitInitializationMode()
        step_s = PERIOD_S / self._substeps
        for taken in range(self._taken, self._taken + self._substeps):
            self._fmu.doStep(taken * step_s, step_s)
        self._taken += self._substeps
        return {
            name: float(getattr(self._fmu, f"get{variable.type}")([variable.valueReference])[0])
            for name, variable in self._outputs.items()
            if signals[f"commanded_{name}"] is not None
        }

    def stop(self) -> None:
        if self._taken:
            self._fmu.terminate()
        self._fmu.freeInstance()

    def _set(self, variable: Any, value: float) -> None:
        number = float(value) if variable.type.startswith(("Real", "Float")) else round(value)
        getattr(self._fmu, f"set{variable.type}")([variable.valueReference], [number])


def _variables(model: Any, causality: str, known: list[str] | None = None) -> dict[str, Any]:
    """Its single numbers and flags. Those that must be among `known` may be nothing else."""
    found = {}
    for variable in (each for each in model.modelVariables if each.causality == causality):
        plain = not variable.dimensions and variable.type not in ("String", "Binary", "Clock", "Enumeration")
        if known and variable.name not in known:
            raise InputError(unknown(causality, variable.name, known))
        if known and not plain:
            raise InputError(f"its {causality} {variable.name} should be one number")
        if plain:
            found[variable.name] = variable
    return found
