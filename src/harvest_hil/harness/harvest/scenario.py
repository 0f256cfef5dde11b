"""`kind: harvest`"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, model_validator

from harvest_hil.harness.envelope import Envelope
from harvest_hil.harness.harvest.devices import data_sheet, devices_of
from harvest_hil.harness.harvest.envelope import envelope_of
from harvest_hil.harness.harvest.machine_file import starting_settings
from harvest_hil.harness.harvest.optics import choose_optics
from harvest_hil.harness.harvest.panels import FIGURES, PANELS
from harvest_hil.harness.harvest.scorer import HarvestScorer
from harvest_hil.harness.harvest.sections import (
    BatchSection,
    CostSection,
    CropSection,
    FeedSection,
    MachineSection,
    SettingsSection,
    TerrainSection,
)
from harvest_hil.harness.kind import Optics, Panel
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.trace import Trace
from harvest_hil.stack.config import ExistingFile, Misplaced
from harvest_hil.stack.control.interface import DEVICE_OF, Cost, Settings
from harvest_hil.stack.control.loader import ORACLE, ControllerSpec
from harvest_hil.stack.harvest.plan import HarvestPlan
from harvest_sim.combine.machine import Machine

if TYPE_CHECKING:
    import simpy

    from harvest_hil.harness.harvest.world import HarvestWorld
    from harvest_hil.stack.drivers.bench import Bench
    from harvest_hil.stack.live.view import View

TRICKLE_SHARE = 0.02
"""Of the rated feed: the grain flow of half a tonne a hectare."""


class HarvestScenario(Scenario):
    crop: CropSection = Field(default_factory=CropSection)
    feed: FeedSection | None = None
    batch: BatchSection | None = None
    terrain: TerrainSection = Field(default_factory=TerrainSection)
    machine: MachineSection = Field(default_factory=MachineSection)
    settings: SettingsSection = Field(default_factory=SettingsSection)
    controller: ControllerSpec = Field(default_factory=ControllerSpec)
    model: ExistingFile | None = None
    camera_errors: ExistingFile | None = None
    cost: CostSection = Field(default_factory=CostSection)

    TRUTH: ClassVar[tuple[str, ...]] = (
        *("impurity_pct", "loss_pct", "tailings_pct", "broken_pct"),
        *("feed_kg_s", "grain_kg_s", "tank_kg_s", "loss_kg_s"),
        *("yield_t_ha", "moisture_pct", "pitch_deg", "roll_deg", "distance_m"),
        *DEVICE_OF,
    )
    PANELS: ClassVar[tuple[Panel, ...]] = PANELS
    HEADLINE: ClassVar[Mapping[str, str]] = {
        "impurity_pct": "Impurity %",
        "measured_impurity_pct": "Measured %",
        "loss_pct": "Loss %",
        "cost_pct": "Cost %",
    }
    COMPARED: ClassVar[Mapping[str, str]] = {
        "cost_pct": "Cost %",
        "loss_pct": "Loss %",
        "impurity_pct": "Impurity %",
        "over_limit_pct": "Time over the limit %",
        "settling_s": "Settling s",
        "travel_pct_min": "Travel, % of range a minute",
        "loss_money_ha": "Loss, money a hectare",
    }

    def meaningful(self, trace: Trace) -> Trace:
        """A share of a trickle, as when the machine stands still, is neither good nor bad."""
        trickle_kg_s = TRICKLE_SHARE * self.nominal_machine.rated_feed_kg_s
        no_tank = trace["tank_kg_s"] < trickle_kg_s
        idle = trace["tank_kg_s"] + trace["loss_kg_s"] < trickle_kg_s
        return trace.without(
            {"impurity_pct": no_tank, "broken_pct": no_tank, "loss_pct": idle, "tailings_pct": idle}
        )

    def applies(self, key: str) -> bool:
        section = key.partition(".")[0]
        idle = (section == "crop" and self.feed) or (section in ("crop", "terrain") and self.batch)
        return not idle and super().applies(key)

    @property
    def curves(self) -> tuple[str, ...]:
        return () if self.batch else ("feed_kg_s", "loss_pct", "impurity_pct", "tailings_pct")

    @property
    def disturbed_s(self) -> float:
        """When the scenario last changes anything."""
        sections = (self.crop, self.feed, self.batch, self.terrain, self.machine)
        values = [value for section in sections if section for _, value in section]
        times = [t_s for value in values if isinstance(value, dict) for t_s in value]
        times += [t_s for fault in self.faults for t_s in (fault.at_s, fault.until_s)]
        return max((t_s for t_s in times if t_s < self.duration_s), default=0.0)

    @property
    def controller_label(self) -> str:
        return self.controller.label

    @property
    def nominal_machine(self) -> Machine:
        """As its data sheet has it, without the hidden spread."""
        return self.machine.described

    @property
    def files(self) -> list[Path]:
        return [self.machine.file] if self.machine.file else []

    @property
    def start(self) -> Settings:
        given = self.settings.model_dump(exclude_none=True)
        speed_kmh = self.machine.speed_kmh if self.machine.driven else None
        return Settings(**starting_settings(self.nominal_machine, given), speed_kmh=speed_kmh)

    def plan(self) -> HarvestPlan:
        return HarvestPlan.model_construct(
            devices=devices_of(self.nominal_machine, self.start, self.machine.noise),
            start=self.start,
            cost=Cost(**self.cost.model_dump(exclude={"price_per_t"})),
            controller=self.controller,
            model=self.model,
            machine=data_sheet(self.nominal_machine),
        )

    def world(self, env: simpy.Environment) -> HarvestWorld:
        from harvest_hil.harness.harvest.world import build_world  # Deferred: it loads numba.

        return build_world(self, env)

    def yardstick(self, world: Any) -> Any:
        from harvest_hil.harness.harvest.oracle import Oracle  # Deferred: it loads numba.

        return Oracle(world.combine) if self.controller.name == ORACLE else None

    def envelope(self) -> Envelope:
        return envelope_of(self)

    def live_view(self, scorer: Any, simulated: bool) -> View:
        from harvest_hil.stack.harvest.view import harvest_view  # Deferred: it loads OpenCV.

        sensed = harvest_view(self.plan())
        return replace(sensed, panels=PANELS, figures=FIGURES) if simulated else sensed

    def stub_bench(self) -> Bench:
        from harvest_hil.harness.harvest.stub_bench import stub_bench  # Deferred: `sim` needs no drivers.

        return stub_bench(self.plan().devices)

    def optics(self, camera: str) -> Optics:
        return choose_optics(camera, self.model, self.seed, self.camera_errors)

    def fit_surrogate(self) -> None:
        if self.model and not self.camera_errors:
            self.optics("surrogate")

    def scorer(self, illustrate: bool) -> HarvestScorer:
        return HarvestScorer(self, illustrate)

    @model_validator(mode="after")
    def _check(self) -> HarvestScenario:
        supplies = [
            key for key in ("crop", "feed", "batch") if key in self.model_fields_set and getattr(self, key)
        ]
        if len(supplies) > 1:
            raise Misplaced(f"takes the place of {supplies[0]}; leave one out", supplies[1])
        if self.batch and "terrain" in self.model_fields_set:
            raise Misplaced("has no effect on a batch, which passes no shoe", "terrain")
        if self.machine.driven and (self.feed or self.batch):
            raise Misplaced("needs a crop to drive through", "machine", "driven")
        drive, speed_kmh = self.nominal_machine.actuators["drive"], self.start.speed_kmh
        if speed_kmh is not None and not drive.low <= speed_kmh <= drive.high:
            limits = f"should be from {drive.low:g} to {drive.high:g} on this machine, not {speed_kmh:g}"
            raise Misplaced(limits, "machine", "speed_kmh")
        return self
