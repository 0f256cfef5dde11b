"""How long inference takes on the computer being simulated."""

from __future__ import annotations

from typing import Any

from pydantic import Field, ValidationInfo, model_validator

from harvest_hil.stack.config import Section, plain, read, resolve, unknown

# Assumed, for a compact network with its pre-processing, on a frame of FRAME_PX. `doctor` measures a board.
FRAME_PX = 1280 * 1024
LATENCY_S = {"instant": 0.0, "jetson-orin": 0.02, "jetson-orin-nano": 0.05, "jetson-tx2": 0.15}


class Compute(Section):
    """Written as a built-in name, as the path of a file with these keys, or in place."""

    name: str = "custom"
    latency_s: float = Field(ge=0, le=600)

    def latency_for(self, pixels: int) -> float:
        """A built-in profile grows with the frame. A latency that the user states is for their own frames."""
        built_in = LATENCY_S.get(self.name) == self.latency_s
        return self.latency_s * pixels / FRAME_PX if built_in else self.latency_s

    @model_validator(mode="before")
    @classmethod
    def _look_up(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, str):
            return data
        if data.lower().endswith((".yaml", ".yml")):
            return plain(read(resolve(data, info)))
        if data not in LATENCY_S:
            raise ValueError(unknown("compute profile", data, LATENCY_S))
        return {"name": data, "latency_s": LATENCY_S[data]}
