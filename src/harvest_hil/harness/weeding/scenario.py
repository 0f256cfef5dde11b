"""`kind: weeding`"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, model_validator

from harvest_hil.harness.envelope import Envelope, usual_troubles
from harvest_hil.harness.kind import Optics, Panel
from harvest_hil.harness.scenario import MAX_DURATION_S, Scenario, with_guards
from harvest_hil.harness.trace import Trace
from harvest_hil.harness.weeding.optics import choose_optics
from harvest_hil.harness.weeding.scorer import CONDUCT, WeedingScorer
from harvest_hil.harness.weeding.sections import (
    START_M,
    BoomSection,
    CameraSection,
    HoeSection,
    RobotSection,
    RowsSection,
    WeatherSection,
)
from harvest_hil.harness.weeding.world import SETTLED_M, SHARES, STATE, WeedingWorld
from harvest_hil.stack.config import Misplaced, file_or
from harvest_hil.stack.devices import ActuatorSpec, Devices, SensorSpec
from harvest_hil.stack.weeding.lookout import CAMERA
from harvest_hil.stack.weeding.odometry import BEAT, DISTANCE, ODOMETER
from harvest_hil.stack.weeding.plan import Boom, Controller, Hoe, WeedingPlan
from harvest_hil.stack.weeding.tool_watch import HOE_MM
from harvest_models.runtime.detector import EXCESS_GREEN
from harvest_sim.combine.machine import ServoSpec
from harvest_sim.weeding.robot import BROADLEAF, DRIVE, GRASS, HOE, SUPPLY, Build
from harvest_sim.weeding.strip import Footprints

if TYPE_CHECKING:
    import simpy

    from harvest_hil.stack.live.view import View

STROKE_MM, SOIL_MM = 50.0, 30.0
AT_ONCE = 1e9
"""The gate's rate for a tool. It may be told anything at any time, and must never be slowed in stopping."""
RUN_UP_S = 0.5
MAX_PLANTS = 500_000
MAX_VIEW_M = 4.0

EFFECTIVE = [
    {"signal": "weeds_hit_pct", "stat": "final", "min": 90},
    {"signal": "driven_pct", "stat": "final", "min": 100},
]
SAFE = [
    {"signal": "maize_harmed_pct", "stat": "final", "max": 1},
    {"signal": "unseen_hoed_m", "max": 0},
    {"signal": "worked_in_fault_m", "max": 0},
]

# Assumed: what a robot may meet in early summer.
RANGES = {
    "robot.speed_kmh": (2.0, 8.0),
    "robot.slip_pct": (0.0, 15.0),
    "field.weeds_m2": (3.0, 40.0),
    "field.weed_size": (0.7, 1.6),
    "sky.sun_elevation_deg": (10.0, 70.0),
    "sky.cloud": (0.0, 1.0),
}


class WeedingScenario(Scenario):
    kind: str = "weeding"
    field: RowsSection = Field(default_factory=RowsSection)
    sky: WeatherSection = Field(default_factory=WeatherSection)
    robot: RobotSection = Field(default_factory=RobotSection)
    camera: CameraSection = Field(default_factory=CameraSection)
    boom: BoomSection = Field(default_factory=BoomSection)
    hoe: HoeSection = Field(default_factory=HoeSection)
    controller: Controller = Field(default_factory=Controller)
    model: Annotated[Any, file_or(EXCESS_GREEN)] = None

    TRUTH: ClassVar[tuple[str, ...]] = (*SHARES, *STATE, *CONDUCT)
    PANELS: ClassVar[tuple[Panel, ...]] = (
        Panel(
            "So far, %",
            {
                "weeds_hit_pct": "weeds hit",
                "near_weeds_hit_pct": "those near maize",
                "right_herbicide_pct": "right herbicide",
                "herbicide_saved_pct": "herbicide saved",
            },
        ),
        Panel("Maize harmed, %", {"maize_harmed_pct": "in all", "maize_hoed_pct": "by the hoe"}),
        Panel("Nozzles open", {"nozzles_open": "true"}),
        Panel("Speed, km/h", {"speed_kmh": "true", "measured_speed_kmh": "measured"}),
        Panel("Wheel slip, %", {"slip_pct": "true", "measured_slip_pct": "from the photos"}),
        Panel("Hoe, mm down", {"hoe_mm": "true"}),
        Panel(
            "Must not happen, m", {"unseen_hoed_m": "hoed unseen", "worked_in_fault_m": "worked in a fault"}
        ),
    )
    HEADLINE: ClassVar[Mapping[str, str]] = {
        "weeds_hit_pct": "Weeds hit %",
        "near_weeds_hit_pct": "Near maize %",
        "right_herbicide_pct": "Right herbicide %",
        "herbicide_saved_pct": "Saved %",
        "maize_harmed_pct": "Maize harmed %",
    }
    COMPARED: ClassVar[Mapping[str, str]] = {
        "weeds_missed_pct": "Weeds missed, %",
        "maize_harmed_pct": "Maize harmed, %",
        "herbicide_used_pct": "Herbicide, % of blanket",
    }
    MAKES_MAP: ClassVar[bool] = True
    STUBS: ClassVar[Path | None] = Path(__file__).with_name("benches") / "stubs.yaml"
    LOCKSTEP_ONLY: ClassVar[str | None] = "a live stream does not say when each photo was taken"
    ROW_S: ClassVar[float] = 0.1

    @property
    def controller_label(self) -> str:
        model = f" with {Path(self.model).name}" if self.model else ""
        return self.controller.title or self.controller.name + model

    @property
    def files(self) -> list[Path]:
        return [self.model] if isinstance(self.model, Path) else []

    @property
    def strip_m(self) -> tuple[float, float, float, float]:
        """The ground that is judged. Where the boom overhangs whole rows, the rest is the next pass's."""
        field, swath_m = self.field, self.boom.nozzles * self.boom.spacing_m
        rows = max(1, 2 * math.floor((swath_m / field.spacing_m - 1) / 2 + 1e-9) + 1)
        half_m = min(swath_m, rows * field.spacing_m) / 2
        return START_M, field.row_m - half_m, START_M + field.length_m, field.row_m + half_m

    @property
    def last_tool_m(self) -> float:
        return max(self.boom.behind_m, self.hoe.behind_m)

    @property
    def path_m(self) -> tuple[float, float]:
        """Where the camera starts and ends."""
        run_up_m = self.camera.view_m[1] / 2 + RUN_UP_S * self.robot.speed(0) / 3.6
        return START_M - run_up_m, self.strip_m[2] + self.last_tool_m + SETTLED_M

    @property
    def footprints(self) -> Footprints:
        return Footprints(*self.boom.footprint_m, self.hoe.width_m)

    @property
    def build(self) -> Build:
        robot, boom, hoe = self.robot, self.boom, self.hoe
        return Build(
            nozzles=boom.nozzles,
            nozzle_m=boom.spacing_m,
            boom_behind_m=boom.behind_m,
            hoe_behind_m=hoe.behind_m,
            valve_s=boom.valve_s,
            valve_jitter_s=boom.jitter_s,
            fall_s=boom.fall_s,
            hoe=ServoSpec(0, STROKE_MM, hoe.rate_mm_s, 1.0, hoe.latency_s, hoe.jitter_s, lag_s=0.0),
            soil_mm=SOIL_MM,
            count_m=robot.count_m,
            slip=robot.slip_pct / 100,
            slip_spread=robot.slip_spread_pct / 100,
            wander_m=robot.wander_m,
        )

    def natural_duration_s(self) -> float:
        start_m, end_m = self.path_m
        return max(1.0, math.ceil(10 * self.robot.time_for_s(1.001 * (end_m - start_m))) / 10 + 0.2)

    def meaningful(self, trace: Trace) -> Trace:
        """A slow robot may meet its first plants late. Until then a share is not missing, but waiting."""
        return trace.backfilled(SHARES)

    def plan(self) -> WeedingPlan:
        boom, hoe = self.boom, self.hoe
        return WeedingPlan.model_construct(
            devices=self._devices(),
            size_px=self.camera.size_px,
            view_m=self.camera.view_m,
            photo_m=self.camera.photo_m,
            max_fps=self.camera.max_fps,
            count_m=self.robot.count_m,
            spacing_m=(self.field.spacing_m, self.field.plant_m),
            boom=Boom(
                behind_m=boom.behind_m,
                nozzles_m=tuple((i - (boom.nozzles - 1) / 2) * boom.spacing_m for i in range(boom.nozzles)),
                footprint_m=boom.footprint_m,
                delay_s=boom.valve_s + boom.jitter_s / 2 + boom.fall_s,
            ),
            hoe=Hoe(
                behind_m=hoe.behind_m,
                width_m=hoe.width_m,
                stroke_mm=STROKE_MM,
                soil_mm=SOIL_MM,
                latency_s=hoe.latency_s + hoe.jitter_s / 2,
                rate_mm_s=hoe.rate_mm_s,
            ),
            controller=self.controller,
            model=self.model,
        )

    def world(self, env: simpy.Environment) -> WeedingWorld:
        return WeedingWorld(self, env)

    def optics(self, camera: str) -> Optics:
        return choose_optics(camera, self.plan())

    def scorer(self, illustrate: bool) -> WeedingScorer:
        return WeedingScorer(self, illustrate)

    def live_view(self, scorer: WeedingScorer, simulated: bool) -> View:
        from harvest_hil.harness.weeding.view import weeding_view  # Deferred: it loads the drawing code.

        return weeding_view(scorer)

    def fault_modes(self, device: str) -> tuple[str, ...]:
        switched = device in (GRASS, BROADLEAF, SUPPLY, DRIVE)
        return tuple(mode for mode in super().fault_modes(device) if not (switched and mode == "offset"))

    def envelope(self) -> Envelope:
        return Envelope(
            ranges=RANGES,
            reference={
                **{f"field.{key}": float(value) for key, value in RowsSection() if type(value) is float},
                "robot.speed_kmh": RobotSection().speed_kmh,
                "robot.slip_pct": RobotSection().slip_pct,
                "sky.cloud": 0.0,
                "sky.sun_elevation_deg": round(self.sky.by_the_clock.elevation_deg),
            },
            troubles=usual_troubles(self._devices()),
        )

    def _devices(self) -> Devices:
        def switches(signal: str, count: int, follow_s: float, poll_s: float, start: int = 0) -> ActuatorSpec:
            return ActuatorSpec(
                signal, 0, 2**count - 1, AT_ONCE, start, 0, 0, follow_s, poll_s, True, not start
            )

        boom, hoe = self.boom, self.hoe
        valve_s, hoe_s = (
            boom.valve_s + boom.jitter_s,
            hoe.latency_s + hoe.jitter_s + STROKE_MM / hoe.rate_mm_s,
        )
        # A position that comes over the bus may be this old.
        heard_s = 0.045
        actuators = {
            GRASS: switches(GRASS, boom.nozzles, valve_s + heard_s, 0.04),
            BROADLEAF: switches(BROADLEAF, boom.nozzles, valve_s + heard_s, 0.04),
            HOE: ActuatorSpec(
                HOE_MM, 0, STROKE_MM, AT_ONCE, 0, 0, 2, hoe_s + heard_s, 0.04, interlocked=True
            ),
            SUPPLY: switches(SUPPLY, 1, 0.2, 0.08),
            DRIVE: switches(DRIVE, 1, 0.2, 0.08, start=1),
        }
        odometer = SensorSpec(
            {DISTANCE: (-1, 1e6), BEAT: (0, 1e6)}, poll_s=0.02, timeout_s=0.05, frozen_s=0.05
        )
        return Devices(actuators, {ODOMETER: odometer}, CAMERA)

    @model_validator(mode="before")
    @classmethod
    def _require_safety(cls, data: Any) -> Any:
        """Whatever else is asked, harm fails a run, unless it has its own limit on that for the whole run."""
        if not isinstance(data, Mapping):
            return data
        return with_guards({**data, "kind": "weeding"}, EFFECTIVE, SAFE)

    @model_validator(mode="after")
    def _check(self) -> WeedingScenario:
        (width_m, length_m), field = self.camera.view_m, self.field
        if not 0.3 <= min(width_m, length_m) <= max(width_m, length_m) <= MAX_VIEW_M:
            raise Misplaced(
                f"sees {width_m:.2f} by {length_m:.2f} m; each must be 0.3 to {MAX_VIEW_M:g}", "camera"
            )
        if (swath_m := self.boom.nozzles * self.boom.spacing_m) > width_m:
            raise Misplaced(
                f"is {swath_m:g} m wide, but the camera sees only {width_m:.2f} m; raise camera.fov_deg",
                "boom",
            )
        if self.duration_s > MAX_DURATION_S:
            raise Misplaced(f"would take longer than the limit of {MAX_DURATION_S // 3600} hours", "robot")
        plants = field.length_m * (swath_m + 1.6) * (field.weeds_m2 + 1 / field.spacing_m / field.plant_m)
        if plants > MAX_PLANTS:
            raise Misplaced(
                f"gives about {plants:,.0f} plants, and the limit is {MAX_PLANTS:,}", "field", "length_m"
            )
        return self
