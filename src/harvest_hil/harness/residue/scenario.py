"""`kind: residue`"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, model_validator

from harvest_hil.harness.envelope import Envelope, usual_troubles
from harvest_hil.harness.kind import Optics, Panel
from harvest_hil.harness.residue.ground import Ground, build_field, ground_of
from harvest_hil.harness.residue.optics import choose_optics
from harvest_hil.harness.residue.scorer import ERRORS, SurveyScorer
from harvest_hil.harness.residue.sections import (
    CameraSection,
    FieldSection,
    FlightSection,
    MapSection,
    SkySection,
    TransectSection,
    lightness_pct,
)
from harvest_hil.harness.residue.world import SurveyWorld
from harvest_hil.harness.scenario import MAX_DURATION_S, Scenario, with_guards
from harvest_hil.harness.trace import Trace
from harvest_hil.stack.config import Misplaced, file_or
from harvest_hil.stack.devices import Devices, SensorSpec
from harvest_hil.stack.residue.cover_map import Grid
from harvest_hil.stack.residue.mapper import POSE, WHOLE_PCT
from harvest_hil.stack.residue.plan import NO_CONTROLLER, ResiduePlan
from harvest_models.runtime.readers import THRESHOLD
from harvest_sim.survey.drone import margin_m
from harvest_sim.survey.route import Route, plan_route

if TYPE_CHECKING:
    import simpy

    from harvest_hil.stack.live.view import View

PAPER_SPEED_M_S = 5.0
MAX_CELLS = 1_000_000
ACCURATE = {"signal": "cover_error_pct", "stat": "final", "min": -2, "max": 2}
WHOLE = {"signal": "surveyed_pct", "stat": "final", "min": WHOLE_PCT}

# Assumed: what a spring survey may meet.
RANGES = {
    "sky.sun_elevation_deg": (10.0, 70.0),
    "sky.sun_azimuth_deg": (90.0, 270.0),
    "sky.cloud": (0.0, 1.0),
    "field.soil_lightness_pct": (20.0, 75.0),
    "field.wetness": (0.0, 1.0),
    "field.weathering": (0.0, 1.0),
    "field.straw_pct": (10.0, 80.0),
}


class ResidueScenario(Scenario):
    kind: str = "residue"
    field: FieldSection = Field(default_factory=FieldSection)
    sky: SkySection = Field(default_factory=SkySection)
    flight: FlightSection = Field(default_factory=FlightSection)
    camera: CameraSection = Field(default_factory=CameraSection)
    map: MapSection = Field(default_factory=MapSection)
    transect: TransectSection = Field(default_factory=TransectSection)
    model: Annotated[Any, file_or(THRESHOLD)] = None

    TRUTH: ClassVar[tuple[str, ...]] = ("cover_pct", "cover_class", "surveyed_pct", *ERRORS, *POSE)
    PANELS: ClassVar[tuple[Panel, ...]] = (
        Panel(
            "Cover, %",
            {"cover_pct": "true, of the whole field", "measured_cover_pct": "measured, of the map so far"},
            dots=("frame_cover_pct", "single photos"),
        ),
        Panel(
            "Error, points",
            {"cover_error_pct": "field", "sun_error_pct": "in sun", "shadow_error_pct": "in shadow"},
        ),
        Panel("Surveyed, %", {"surveyed_pct": "truly", "measured_surveyed_pct": "by the stack's map"}),
        Panel("East, m", {"east_m": "true", "measured_east_m": "measured"}),
        Panel("North, m", {"north_m": "true", "measured_north_m": "measured"}),
    )
    HEADLINE: ClassVar[Mapping[str, str]] = {
        "surveyed_pct": "Surveyed %",
        "cover_pct": "Cover %",
        "measured_cover_pct": "Measured %",
        "measured_cover_class": "Class",
        "sun_error_pct": "Error in sun",
        "shadow_error_pct": "In shadow",
        "transect_error_pct": "By tape",
    }
    COMPARED: ClassVar[Mapping[str, str]] = {"map_error_pct": "Map error, points"}
    UNDER_TEST: ClassVar[str] = "model"
    MAKES_MAP: ClassVar[bool] = True
    STUBS: ClassVar[Path | None] = Path(__file__).with_name("benches") / "stubs.yaml"
    LOCKSTEP_ONLY: ClassVar[str | None] = "its photos take too long to render for a live stream"

    @property
    def controller_label(self) -> str:
        return Path(self.model).name if self.model else "shipped"

    @property
    def files(self) -> list[Path]:
        harvest = self.field.straw_from
        return [*([self.model] if isinstance(self.model, Path) else []), *(harvest.files if harvest else [])]

    @property
    def grid(self) -> Grid:
        return Grid(self.field.size_m, self.map.cell_m)

    @property
    def ground(self) -> Ground:
        return ground_of(build_field(self.field, self.seed), self.sky.sky, self.grid)

    @property
    def route(self) -> Route:
        flight, overlap = self.flight, self.flight.overlap_pct / 100
        across_m, along_m = (side * flight.height_m / self.camera.focal_px for side in self.camera.size_px)
        return plan_route(
            self.field.size_m,
            (across_m, along_m),
            flight.height_m,
            flight.speed_m_s or min(PAPER_SPEED_M_S, (1 - overlap) * along_m / flight.photo_s),
            flight.photo_s,
            overlap,
            margin_m(flight.position_error_m, max(across_m, along_m)),
        )

    @property
    def latency_s(self) -> float:
        return self.compute.latency_for(math.prod(self.camera.size_px))

    def natural_duration_s(self) -> float:
        try:
            return math.ceil(self.route.waypoints[-1].t_s + self.latency_s) + 2.0
        except ValueError as error:
            raise Misplaced(str(error), "flight") from None

    def meaningful(self, trace: Trace) -> Trace:
        """The drone may reach the shadow late. Its error has not been missing until then, but waiting."""
        return trace.backfilled((*ERRORS, "measured_cover_class"))

    def applies(self, key: str) -> bool:
        return super().applies(key) and key not in [f"field.{each}" for each in self.field.idle_keys]

    def plan(self) -> ResiduePlan:
        route, (east_m, north_m) = self.route, self.field.size_m
        reach_m = max(abs(place) for each in route.waypoints for place in each[1:]) + 200
        often = {"poll_s": 0.1, "timeout_s": 0.2}
        sensors = {
            "position": SensorSpec(
                {"east_m": (-reach_m, east_m + reach_m), "north_m": (-reach_m, north_m + reach_m)},
                frozen_s=0.3,
                **often,
            ),
            "altimeter": SensorSpec({"height_m": (0.5, 500)}, frozen_s=None, **often),
            "compass": SensorSpec({"heading_deg": (-360, 720)}, frozen_s=None, **often),
        }
        return ResiduePlan.model_construct(
            devices=Devices(sensors=sensors, camera="camera"),
            grid=self.grid,
            border_m=self.flight.position_error_m,
            tiers_pct=self.map.tiers_pct,
            size_px=self.camera.size_px,
            focal_px=self.camera.focal_px,
            height_m=route.height_m,
            first_photo_s=route.waypoints[0].t_s,
            photo_s=route.photo_s,
            photos=route.photos,
            model=self.model,
        )

    def world(self, env: simpy.Environment) -> SurveyWorld:
        return SurveyWorld(self, env)

    def optics(self, camera: str) -> Optics:
        return choose_optics(camera, self.plan())

    def scorer(self, illustrate: bool) -> SurveyScorer:
        return SurveyScorer(self, illustrate)

    def live_view(self, scorer: SurveyScorer, simulated: bool) -> View:
        from harvest_hil.harness.residue.view import survey_view  # Deferred: few runs are shown.

        return survey_view(scorer)

    def envelope(self) -> Envelope:
        sun = self.sky.by_the_clock
        return Envelope(
            ranges={key: ends for key, ends in RANGES.items() if self.applies(key)},
            reference={
                **{f"field.{key}": float(value) for key, value in FieldSection() if type(value) is float},
                "field.soil_lightness_pct": round(lightness_pct(FieldSection(soil=self.field.soil).soil_rgb)),
                "sky.cloud": 0.0,
                "sky.haze": 0.0,
                "sky.sun_elevation_deg": round(sun.elevation_deg),
                "sky.sun_azimuth_deg": round(sun.azimuth_deg),
            },
            troubles=usual_troubles(self.plan().devices),
        )

    @model_validator(mode="before")
    @classmethod
    def _require_the_whole_field(cls, data: Any) -> Any:
        """Whatever else is asked, a survey that missed part of the field fails, unless it allows that."""
        if not isinstance(data, Mapping):
            return data
        if "controller" in data:
            raise Misplaced(NO_CONTROLLER, "controller")
        return with_guards({**data, "kind": "residue"}, [ACCURATE], [WHOLE])

    @model_validator(mode="after")
    def _check(self) -> ResidueScenario:
        if (cells := math.prod(self.grid.shape)) > MAX_CELLS:
            raise Misplaced(
                f"gives this field {cells:,} cells, and the limit is {MAX_CELLS:,}", "map", "cell_m"
            )
        if self.duration_s > MAX_DURATION_S:
            raise Misplaced(f"would last longer than the limit of {MAX_DURATION_S // 3600} hours", "flight")
        return self
