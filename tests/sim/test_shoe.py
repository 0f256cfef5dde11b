"""The steady shoe: its reference point, its best settings and the published directions."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_sim.combine import fractions
from harvest_sim.combine.best import Cost, best_settings
from harvest_sim.combine.machine import DEVICES, SPREAD, Elevators, Machine, ServoSpec, Shoe, Thresher
from harvest_sim.combine.shoe import terminal_m_s
from harvest_sim.combine.steady import Load, cut, steady
from harvest_sim.imaging.exposure import Mix

MACHINE, COST = Machine(), Cost()
LARGE = read_machine(files("harvest_hil.cli") / "starter/machines/large.yaml")
REFERENCE = cut(MACHINE)[1]
LIGHT, HEAVY = cut(MACHINE, 3)[1], cut(MACHINE, 11.25)[1]


def at(load=REFERENCE, machine=MACHINE, **changes):
    return steady(machine, load, {**machine.settings, **changes})


def chaffer(mm, load=REFERENCE, **changes):
    return at(load, chaffer_front_mm=mm, chaffer_rear_mm=mm, **changes)


def best(**crop):
    return best_settings(MACHINE, cut(MACHINE, **crop)[1])


def terminal(kind, moisture_pct=12.0):
    rows = fractions.FRACTIONS[fractions.FRACTIONS["kind"] == kind]
    return np.array([terminal_m_s(row, moisture_pct, MACHINE.shoe.damp_mog_per_pct) for row in rows]), rows


def test_tank_impurity_is_made_up_as_a_typical_mix():
    state = at()
    mix = Mix(*np.array(state.tank_kg_s) / sum(state.tank_kg_s))
    assert mix.impurity_pct == pytest.approx(state.impurity_pct)
    assert vars(mix) == pytest.approx(vars(Mix.typical(state.impurity_pct)), rel=0.1)


@pytest.mark.parametrize("machine", [MACHINE, LARGE])
def test_default_settings_are_close_to_the_best(machine):
    load = cut(machine)[1]
    assert 1 <= COST(at(load, machine)) / COST(steady(machine, load, best_settings(machine, load))) < 1.02


@pytest.mark.parametrize("name", DEVICES)
def test_each_setting_has_a_cost_on_both_sides_and_its_best_inside_its_range(name):
    spec, found = MACHINE.actuators[DEVICES[name]], best()
    margin = 0.2 * (spec.high - spec.low)
    assert spec.low + margin < found[name] < spec.high - margin
    for end in (spec.low, spec.high):
        assert COST(at(**{name: end})) > 1.02 * COST(at())


@pytest.mark.parametrize(
    ("crop", "up", "down"),
    [
        ({"moisture_pct": 19}, ["fan_rpm"], []),
        ({"yield_t_ha": 10}, ["fan_rpm", "chaffer_front_mm", "chaffer_rear_mm", "sieve_mm"], []),
        ({"yield_t_ha": 4}, [], ["fan_rpm", "chaffer_front_mm", "sieve_mm", "shake_hz"]),
        ({"weed_pct": 15}, ["fan_rpm"], ["tail_mm"]),
        ({"pitch_deg": 8}, ["chaffer_rear_mm", "sieve_mm"], ["fan_rpm"]),
        ({"pitch_deg": -8}, ["fan_rpm"], ["chaffer_rear_mm", "sieve_mm"]),
    ],
)
def test_the_best_settings_move_with_the_crop(crop, up, down):
    usual, moved = best(), best(**crop)
    assert all(moved[name] > 1.03 * usual[name] for name in up)
    assert all(moved[name] < 0.97 * usual[name] for name in down)


def test_the_large_machines_best_wheat_settings_are_in_the_deere_ranges():
    found = best_settings(LARGE, cut(LARGE)[1])
    assert 820 <= found["fan_rpm"] <= 1100
    assert 12 <= found["chaffer_front_mm"] <= 20
    assert 12 <= found["chaffer_rear_mm"] <= 20
    assert 5 <= found["sieve_mm"] <= 11


@pytest.mark.parametrize("seed", range(6))
def test_no_nearby_setting_beats_the_best_and_the_start_does_not_matter(seed):
    machine, rng = MACHINE.spread(20, seed), np.random.default_rng(seed)
    load = cut(machine, rng.uniform(4, 11), weed_pct=rng.uniform(0, 12), moisture_pct=rng.uniform(10, 22))[1]
    found = best_settings(machine, load)
    least = COST(steady(machine, load, found))
    specs = {name: machine.actuators[device] for name, device in DEVICES.items()}
    for _ in range(200):
        near = {n: np.clip(found[n] * rng.normal(1, 0.02), s.low, s.high) for n, s in specs.items()}
        assert COST(steady(machine, load, near)) > least * 0.9995
    far = {name: rng.uniform(spec.low, spec.high) for name, spec in specs.items()}
    assert COST(steady(machine, load, best_settings(machine, load, far))) == pytest.approx(least, rel=0.01)


def test_the_search_moves_only_what_the_machine_can_move():
    actuators = {device: spec for device, spec in MACHINE.actuators.items() if device != "shaker"}
    found = best_settings(replace(MACHINE, actuators=actuators), LIGHT, held=["damper_deg"])
    assert {name for name in DEVICES if found[name] == MACHINE.settings[name]} == {"shake_hz", "damper_deg"}
    assert best_settings(MACHINE, LIGHT, held=DEVICES) == MACHINE.settings


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.builds(
        Load,
        *[st.floats(0, high) for high in (8, 4, 2, 60)],
        st.floats(-45, 45),
        st.floats(-45, 45),
    ),
    st.fixed_dictionaries({n: st.floats(0, MACHINE.actuators[d].high) for n, d in DEVICES.items()}),
)
def test_steady_flows_are_finite_and_balance_anywhere(load, chosen):
    state = steady(MACHINE, load, chosen)
    flows = np.array([*state.tank_kg_s, *state.shoe])
    assert np.isfinite(flows).all()
    assert (flows >= 0).all()
    left = sum(state.tank_kg_s) + state.shoe.lost_grain_kg_s + state.shoe.lost_mog_kg_s
    assert left == pytest.approx(sum(load[:3]), rel=1e-6)
    assert state.shoe.clean_grain_kg_s + state.shoe.lost_grain_kg_s == pytest.approx(
        load.grain_kg_s, abs=1e-6
    )


class TestTerminalVelocities:
    """Against the sources in docs/plant.md, which differ from each other by up to 20 %."""

    @pytest.mark.parametrize(
        ("moisture_pct", "m_s"), [(7, 6.81), (20, 8.63), (7, 6.31), (27, 8.02), (9, 7.8), (17, 8.53)]
    )
    def test_kernels_by_moisture(self, moisture_pct, m_s):
        speeds, rows = terminal(fractions.KERNEL, moisture_pct)
        assert speeds @ rows["share"] == pytest.approx(m_s, rel=0.11)

    @pytest.mark.parametrize(("mass_mg", "m_s"), [(20, 7.04), (50, 7.74)])
    def test_kernels_by_mass(self, mass_mg, m_s):
        speeds, rows = terminal(fractions.KERNEL)
        assert np.interp(mass_mg, rows["mass_mg"], speeds) == pytest.approx(m_s, rel=0.02)

    def test_straw_and_nodes(self):
        straw, nodes = terminal(fractions.STRAW)[0], terminal(fractions.NODE)[0]
        assert 3.13 <= straw[0] <= 3.58
        assert 2.53 <= straw.min() <= straw.max() <= 4.85
        assert 4.62 <= nodes.min() <= nodes.max() <= 5.14


class TestDirections:
    """One test for each row that docs/plant.md lists as met."""

    def test_more_fan_takes_chaff_out_of_the_tank(self):
        assert at(fan_rpm=1250).tank_kg_s[fractions.HUSK] < 0.85 * at().tank_kg_s[fractions.HUSK]

    def test_less_fan_cuts_loss_at_low_feed(self):
        assert at(LIGHT, fan_rpm=1050).loss_pct < 0.8 * at(LIGHT).loss_pct

    def test_more_fan_cuts_loss_at_high_feed(self):
        assert at(HEAVY, fan_rpm=1250).loss_pct < 0.8 * at(HEAVY).loss_pct

    def test_opening_the_chaffer_cuts_loss_at_high_feed(self):
        assert chaffer(19, HEAVY).loss_pct < 0.9 * at(HEAVY).loss_pct

    def test_closing_the_chaffer_takes_coarse_material_out_of_the_tank(self):
        wide, narrow = chaffer(22), chaffer(18)
        assert narrow.impurity_pct < wide.impurity_pct
        for kind in (fractions.STRAW, fractions.NODE):
            assert narrow.tank_kg_s[kind] < wide.tank_kg_s[kind]

    def test_closing_the_chaffer_cuts_tailings_that_hold_little_free_grain(self):
        wide, narrow = (chaffer(mm, tail_mm=mm, sieve_mm=11) for mm in (26, 22))
        assert wide.shoe.tailings_grain_kg_s < 0.15 * wide.shoe.tailings_kg_s
        assert narrow.tailings_pct < wide.tailings_pct

    def test_opening_the_lower_sieve_takes_free_grain_out_of_the_tailings(self):
        assert at(sieve_mm=9).shoe.tailings_grain_kg_s < 0.5 * at(sieve_mm=7).shoe.tailings_grain_kg_s

    def test_closing_the_lower_sieve_cleans_the_tank(self):
        assert at(sieve_mm=7).impurity_pct < 0.9 * at().impurity_pct

    def test_opening_the_lower_sieve_sends_more_air_through_the_chaffer(self):
        assert at(sieve_mm=10).shoe.chaffer_air_m_s > at().shoe.chaffer_air_m_s

    def test_a_wide_chaffer_loads_the_lower_sieve_with_chaff(self):
        assert chaffer(26).shoe.sieve_mog_kg_s > 1.4 * at().shoe.sieve_mog_kg_s

    def test_uphill_raises_loss_and_tailings(self):
        uphill = at(REFERENCE._replace(pitch_deg=6))
        assert uphill.loss_pct > 1.3 * at().loss_pct
        assert uphill.tailings_pct > 1.1 * at().tailings_pct

    def test_downhill_raises_impurity(self):
        assert at(REFERENCE._replace(pitch_deg=-6)).impurity_pct > 1.2 * at().impurity_pct

    def test_loss_is_high_at_both_ends_of_the_load(self):
        assert min(at(LIGHT).loss_pct, at(HEAVY).loss_pct) > 1.5 * at().loss_pct

    @pytest.mark.parametrize("kg_s", [1, 2, 3])
    def test_load_throttles_the_air_within_the_measured_range(self, kg_s):
        less, more = (at(Load(0.77 * flow, 0.23 * flow)).shoe for flow in (kg_s, kg_s + 1))
        assert 0.012 <= 1 - more.chaffer_air_m_s / less.chaffer_air_m_s <= 0.164
        assert 0.014 <= 1 - more.sieve_air_m_s / less.sieve_air_m_s <= 0.093

    def test_the_fan_hardly_changes_the_heads_that_pass_the_chaffer(self):
        heads = [at(fan_rpm=rpm).shoe.sieve_heads_kg_s for rpm in (1050, 1250)]
        assert heads[0] == pytest.approx(heads[1], rel=0.1)

    def test_opening_a_chaffer_that_carries_grain_to_its_rear_cuts_tailings_and_loss(self):
        assert chaffer(14).tailings_pct < chaffer(11).tailings_pct
        assert chaffer(14).loss_pct < chaffer(11).loss_pct

    def test_closing_the_lower_sieve_keeps_unthreshed_heads_out_of_the_tank(self):
        def husk_from_heads(sieve_mm):
            tough, easy = (replace(MACHINE, thresher=Thresher(unthreshed_share=s)) for s in (0.04, 0))
            husk = [at(machine=m, sieve_mm=sieve_mm).tank_kg_s[fractions.HUSK] for m in (tough, easy)]
            return husk[0] - husk[1]

        assert 0 < husk_from_heads(8) < 0.7 * husk_from_heads(12)

    def test_the_extra_chaff_of_over_threshing_raises_loss(self):
        machine = replace(MACHINE, thresher=Thresher(mog_to_shoe=0.5))
        assert at(cut(machine)[1], machine).loss_pct > 1.3 * at().loss_pct

    def test_more_tailings_break_more_grain(self):
        more = at(sieve_mm=6.5)
        assert more.tailings_pct > at().tailings_pct
        assert more.broken_pct > 1.2 * at().broken_pct

    def test_lost_kernels_are_lighter_than_collected_ones(self):
        whole = Machine(
            thresher=Thresher(unthreshed_share=0, broken_share=0), elevators=Elevators(crack_share=0)
        )
        lost, kernels = at(machine=whole).shoe, terminal(fractions.KERNEL)[1]
        fed_mg = 1 / (kernels["share"] / kernels["mass_mg"]).sum()
        assert 1e6 * lost.lost_grain_kg_s / lost.lost_kernels_s < 0.97 * fed_mg

    @pytest.mark.parametrize("roll_deg", [-8, 8])
    def test_a_side_slope_raises_loss(self, roll_deg):
        assert at(REFERENCE._replace(roll_deg=roll_deg)).loss_pct > 1.2 * at().loss_pct


def test_spread_draws_the_listed_constants_and_no_others_within_its_range():
    assert MACHINE.spread(0, 1) == MACHINE
    assert MACHINE.spread(20, 1) == MACHINE.spread(20, 1)
    machines = [MACHINE.spread(20, seed) for seed in range(100)]
    for part, names in SPREAD.items():
        for name, usual in vars(getattr(MACHINE, part)).items():
            ratios = [getattr(getattr(machine, part), name) / usual for machine in machines]
            expected = (0.8, 1.2) if name in names else (1, 1)
            assert (min(ratios), max(ratios)) == pytest.approx(expected, abs=0.03)


def test_sieve_authority_scales_what_the_openings_do_against_the_fan():
    def effect(authority, **change):
        machine = Machine(shoe=Shoe(sieve_authority=authority))
        return at(machine=machine, **change).impurity_pct / at(machine=machine).impurity_pct - 1

    assert effect(1.2, sieve_mm=9) > 1.3 * effect(0.8, sieve_mm=9)
    assert effect(1.2, fan_rpm=1250) == pytest.approx(effect(0.8, fan_rpm=1250), rel=0.02)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Shoe(width_m=0), "width_m must be above 0"),
        (lambda: Shoe(blow_per_s=float("nan")), "blow_per_s"),
        (lambda: Thresher(mog_to_shoe=30), "mog_to_shoe must be from 0 to 1"),
        (lambda: ServoSpec(9, 3, 1, 0.1), "low"),
        (lambda: Machine(actuators={}), "gate"),
        (lambda: Machine(actuators={**MACHINE.actuators, "fann": None}), "fann"),
        (lambda: MACHINE.spread(100, 1), "spread_pct"),
    ],
)
def test_an_impossible_machine_is_refused_by_name(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
