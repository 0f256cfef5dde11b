"""Run `pytest` here. A failure is shrunk, and saved under runs/ as a scenario file."""

from hypothesis import given
from my_controller import MyController

from harvest_hil.testing import quick, scenarios


@quick
@given(scenario=scenarios())
def test_it_behaves_in_any_crop_and_through_any_fault(hil, scenario):
    hil.check(scenario, MyController)
