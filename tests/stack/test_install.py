from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement


@pytest.mark.parametrize(("kernel", "pulled"), [("5.15.148-tegra", False), ("6.1.0-amd64", True)])
def test_pip_leaves_a_jetsons_own_opencv_and_onnxruntime_alone(kernel, pulled):
    needs = [Requirement(text) for text in requires("harvest-hil")]
    computer = {"platform_release": kernel, "extra": ""}
    names = {need.name for need in needs if not need.marker or need.marker.evaluate(computer)}
    assert [name in names for name in ("opencv-python-headless", "onnxruntime")] == [pulled] * 2
