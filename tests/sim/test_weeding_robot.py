import numpy as np
import pytest
import simpy

from harvest_sim.field.rows import leaf_discs
from harvest_sim.ticks import ticks
from harvest_sim.weeding.robot import BROADLEAF, GRASS, HOE, Mark, Robot
from harvest_sim.weeding.strip import Strip
from weeded import row

EXACT = {"boom__jitter_s": 0, "hoe__jitter_s": 0, "robot__wander_m": 0, "robot__slip_spread_pct": 0}


class Drive:
    """At 2 m/s from 0, with the supply on."""

    def __init__(self, **changes):
        self.env, self.marks = simpy.Environment(), []
        build = row(**{**EXACT, **changes}).build
        self.robot = Robot(self.env, build, lambda t_s: 2.0, 0.0, 5.0, 1, self.marks.append)
        self.robot.supply.command(1)

    def at(self, t_s):
        self.env.run(ticks(t_s))
        return self.robot

    def extent(self):
        return min(mark.from_m for mark in self.marks), max(mark.to_m for mark in self.marks)


def test_spray_lands_after_the_valves_delay_and_its_fall_under_the_right_nozzle():
    drive = Drive()
    drive.at(1).valves[GRASS].command(0b1)
    drive.at(1.2).valves[GRASS].command(0)
    drive.at(2)
    late_m = 2 * (0.012 + 0.03) - 0.65
    assert drive.extent() == pytest.approx((2 + late_m, 2.4 + late_m))
    assert {(mark.tool, round(mark.y_m, 6)) for mark in drive.marks} == {(GRASS, 5.35)}


def test_the_hoe_cuts_only_while_it_is_below_the_soil():
    drive = Drive()
    drive.at(1).hoe.command(50)
    drive.at(1.2).hoe.command(0)
    drive.at(2)
    assert drive.extent() == pytest.approx((2 * 1.05 - 0.9, 2 * 1.24 - 0.9))


def test_without_the_supply_even_a_jammed_valve_is_dry_and_the_hoe_rises():
    drive = Drive()
    drive.at(0.5).valves[BROADLEAF].command(3)
    drive.robot.hoe.command(50)
    drive.at(1).valves[BROADLEAF].set_pace(0)
    assert drive.robot.working
    drive.robot.supply.command(0)
    assert not drive.at(1.1).working and drive.robot.valves[BROADLEAF].position() == 3


def test_the_odometer_slips_and_counts():
    reading_m = Drive(robot__slip_pct=10, robot__count_m=0.05).at(5.01).odometer_m()
    assert reading_m == pytest.approx(11.0)


def test_the_robot_brakes_when_its_drive_is_dropped():
    drive = Drive()
    drive.at(1).drive.command(0)
    assert drive.at(3).speed_m_s == 0 and drive.robot.x_m == pytest.approx(2 + 4 / 6, abs=0.1)


@pytest.fixture
def strip():
    scenario = row()
    return Strip(scenario.field.rows(3), scenario.strip_m, scenario.footprints)


@pytest.mark.parametrize(
    ("beside_m", "past_m", "hit"), [(0.059, 0, True), (0.061, 0, False), (0, 0.011, False)]
)
def test_a_weed_is_hit_only_at_its_stem(strip, beside_m, past_m, hit):
    weed = np.flatnonzero(strip.inside & ~strip.maize & ~strip.near)[0]
    x_m, y_m = strip.plants.x_m[weed] + past_m, strip.plants.y_m[weed] + beside_m
    strip.mark(Mark(BROADLEAF, x_m - 0.01, x_m + 0.01, y_m))
    assert ("clear hit" in strip.facts(weed)) == hit


@pytest.mark.parametrize(("tool", "label"), [(GRASS, 1), (BROADLEAF, 2)])
def test_only_its_own_herbicide_is_right_for_a_weed(strip, tool, label):
    strip.mark(Mark(tool, 0, 100, strip.box[1] + 0.1))
    sprayed = [i for i in range(len(strip.plants)) if "sprayed" in strip.facts(i)]
    assert set(strip.plants.label[sprayed]) == {1, 2}
    assert all(("right" in strip.facts(i)) == (strip.plants.label[i] == label) for i in sprayed)


@pytest.mark.parametrize(
    ("tool", "gap_m", "harmed"), [(GRASS, -0.002, True), (GRASS, 0.002, False), (BROADLEAF, -0.05, False)]
)
def test_grass_herbicide_on_the_tip_of_a_leaf_harms_maize(strip, tool, gap_m, harmed):
    maize = np.flatnonzero(strip.inside & strip.maize)[0]
    _, _, y_m, radius_m = leaf_discs(strip.rows, strip.plants[maize])
    strip.mark(Mark(tool, 0, 100, (y_m + radius_m).max() + 0.06 + gap_m))
    assert ("harmed" in strip.facts(maize)) == harmed


@pytest.mark.parametrize(("short_m", "harmed"), [(0.019, True), (0.021, False)])
def test_the_blade_harms_maize_near_its_stem(strip, short_m, harmed):
    maize = np.flatnonzero(strip.inside & strip.maize)[0]
    x_m = strip.plants.x_m[maize] - short_m
    strip.mark(Mark(HOE, x_m - 0.05, x_m, strip.plants.y_m[maize]))
    assert ("struck" in strip.facts(maize)) == harmed


def test_weeds_within_ten_centimetres_of_a_leaf_are_counted_apart(strip):
    plants = strip.plants
    _, x_m, y_m, radius_m = leaf_discs(strip.rows, plants[strip.maize])
    apart_m = (np.hypot(plants.x_m[:, None] - x_m, plants.y_m[:, None] - y_m) - radius_m).min(axis=1)
    assert np.array_equal(strip.near, (apart_m <= 0.1) & ~strip.maize)
