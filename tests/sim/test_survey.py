import numpy as np
import pytest
import simpy

from harvest_sim.field import Field, Road, true_cover_pct
from harvest_sim.survey.drone import Drone
from harvest_sim.survey.route import plan_route
from harvest_sim.survey.transect import transect_cover_pct
from harvest_sim.ticks import ticks

FOOTPRINT_M = (58.0, 43.5)


def paper_route(size_m):
    return plan_route(size_m, FOOTPRINT_M, 50, 5, 2, 0.7, margin_m=3)


@pytest.mark.parametrize("size_m", [(100, 200), (200, 100), (20, 10), (55, 55)])
def test_the_photos_reach_past_every_edge_and_lanes_overlap_as_asked(size_m):
    route = paper_route(size_m)
    places = np.array(route.waypoints)[:, 1:]
    half_m = np.array(FOOTPRINT_M if route.heading_deg == 0 else FOOTPRINT_M[::-1]) / 2
    assert (places.min(axis=0) - half_m <= -3).all()
    assert (places.max(axis=0) + half_m >= np.add(size_m, 3)).all()
    lanes = np.unique(places[:, int(route.heading_deg != 0)])
    assert np.allclose(np.diff(lanes), 0.3 * 58)


def test_too_long_a_flight_is_refused():
    with pytest.raises(ValueError, match="photos, and the limit is"):
        plan_route((2000, 2000), (2, 2), 2, 0.1, 2, 0.7, 1)


def test_the_drone_flies_a_lane_at_its_speed_and_hovers_at_the_end():
    env, route = simpy.Environment(), paper_route((100, 200))
    drone = Drone(env, route, 0.0, seed=1)
    env.run(ticks(11))
    assert drone.speed_m_s == pytest.approx(5)
    assert drone.pose().north_m == pytest.approx(route.waypoints[0].north_m + 50, abs=1.2)
    env.run(ticks(route.waypoints[-1].t_s + 5))
    assert drone.speed_m_s == 0
    assert drone.pose()[:2] == pytest.approx(route.waypoints[-1][1:], abs=1.2)


def test_position_error_has_the_size_asked_for():
    drones = [Drone(simpy.Environment(), paper_route((55, 55)), 2.0, seed) for seed in range(300)]
    assert np.std([each.sensed().east_m - each.pose().east_m for each in drones]) == pytest.approx(
        2, rel=0.15
    )


def test_reading_the_sensors_does_not_change_the_flight():
    def flown(reads):
        env = simpy.Environment()
        drone = Drone(env, paper_route((55, 55)), 1.0, seed=3)
        for t_s in np.linspace(0, 9, reads + 1)[1:]:
            env.run(ticks(t_s))
            drone.sensed()
        return drone.pose()

    assert flown(1) == flown(37)


def test_transects_are_unbiased_beside_a_road_and_steadier_with_more_tapes():
    field = Field(size_m=(20, 12), straw_pct=40, roads=(Road(gap_m=-9),))
    one, five = (transect_cover_pct(field, lines, 30.48, 100) for lines in (1, 5))
    assert five.mean() == pytest.approx(true_cover_pct(field, 10_000), abs=3)
    assert 1 < five.std() < 0.6 * one.std()
