import re
import shutil
import subprocess
import zipfile
from importlib.machinery import PathFinder
from pathlib import Path

import fmpy
import numpy as np
import pytest

import harvest_hil
from harvest_hil import InputError, Scenario
from harvest_hil.stack.control.foreign.signals import NAMES

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

STARTER = Path(harvest_hil.__file__).parent / "cli/starter"
FMI = Path(fmpy.__file__).parent / "c-code"
PREAMBLE = '#include <stdio.h>\n#include <stdlib.h>\n#include "harvest_controller.h"\n'
ABI = "int harvest_abi(void) { return HARVEST_ABI; }\n"
STEP = "int harvest_step(const harvest_observation *obs, harvest_settings *out) { %s; return 0; }\n"
DESCRIPTION = """<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="ramp" guid="1">
<CoSimulation modelIdentifier="ramp"/>
<DefaultExperiment stepSize="0.25"/>
<ModelVariables>
<ScalarVariable name="moisture_pct" valueReference="0" causality="input"><Real start="12"/></ScalarVariable>
<ScalarVariable name="rpm_per_s" valueReference="1" causality="parameter" variability="fixed">
<Real start="1"/></ScalarVariable>
<ScalarVariable name="fan_rpm" valueReference="2" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="tail_mm" valueReference="3" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="moisture_pct_valid" valueReference="0" causality="input" variability="discrete">
<Boolean start="false"/></ScalarVariable>
</ModelVariables>
<ModelStructure><Outputs><Unknown index="3"/><Unknown index="4"/></Outputs></ModelStructure>
</fmiModelDescription>"""


def compile_library(folder, *sources):
    path = folder / "my.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", STARTER, "-I", FMI, *sources, "-o", path], check=True)
    return str(path)


def run(name, params=None, **keys):
    scenario = Scenario.of(duration_s=40, crop={"moisture_pct": 14}, **keys)
    return harvest_hil.run(scenario, {"name": name, "params": params or {}}, camera="perfect")


def test_the_c_example_does_what_the_python_one_does_in_every_run(tmp_path):
    library = compile_library(tmp_path, "-Wall", "-Wextra", "-Werror", STARTER / "my_controller.c")
    params = {"target_pct": 0.5}
    wanted = run(f"{STARTER}/my_controller.py:MyController", params).trace["fan_rpm"]
    assert np.ptp(wanted) > 30
    for _ in range(2):
        assert np.array_equal(run(library, params).trace["fan_rpm"], wanted)
    with pytest.raises(InputError, match="refused the param gain"):
        run(library, {"gain": 1})
    with pytest.raises(InputError, match="should be a number"):
        run(library, {"target_pct": "high"})


def test_the_header_has_every_signal_in_its_place(tmp_path, write):
    members = [re.sub(r"^(commanded|position|low|high|rate)_", r"\1.", name) for name in NAMES]
    places = [f"offsetof(harvest_observation, {member}) == {8 * i}" for i, member in enumerate(members)]
    checks = [*places, f"sizeof(harvest_observation) == {8 * len(NAMES)}"]
    text = "#include <stddef.h>\n" + "".join(f'_Static_assert({check}, "");\n' for check in checks)
    assert Path(compile_library(tmp_path, write("my.c", PREAMBLE + text))).exists()


@pytest.mark.parametrize(
    ("source", "problem"),
    [(ABI, "does not export harvest_step"), (ABI.replace("HARVEST_ABI", "7") + STEP % "", "version 7")],
)
def test_a_library_that_does_not_fit_is_refused(tmp_path, write, source, problem):
    with pytest.raises(InputError, match=problem):
        run(compile_library(tmp_path, write("my.c", PREAMBLE + source)))


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return 4", "harvest_step returned 4"),
        ("exit(0)", "called exit(0)"),
        ("abort()", "crashed: Abort"),
        ("out->fan_rpm = obs->commanded.speed_kmh", "fan_rpm = nan"),
    ],
)
def test_a_library_that_breaks_ends_only_its_run(tmp_path, write, body, problem):
    source = PREAMBLE + ABI + STEP % f'puts("chatter"); fflush(stdout); if (obs->t_s == 5) {body}'
    outcome = run(compile_library(tmp_path, write("my.c", source)))
    assert outcome.verdict == "error"
    assert problem in outcome.result.error
    assert "at 5 s" in outcome.result.error


def test_it_is_stopped_when_the_run_ends(tmp_path, write, capfd):
    source = PREAMBLE + ABI + STEP % "" + 'void harvest_stop(void) { puts("stopped"); }'
    run(compile_library(tmp_path, write("my.c", source)))
    assert capfd.readouterr().err == "stopped\n"


@pytest.mark.parametrize(
    ("name", "problem"), [("a.so", "not a shared library"), ("a.fmu", "not an FMU"), ("a.c", "compile it")]
)
def test_a_file_of_something_else_gets_one_line(write, name, problem):
    with pytest.raises(InputError, match=problem) as caught:
        run(str(write(name, "text")))
    assert "\n" not in str(caught.value)


def build_fmu(folder, version, source, description, platform):
    """The functions of the standard that `source` leaves out do nothing."""
    declared = re.findall(r"_Export \w+ +(fmi\w+);", (FMI / f"fmi{version}Functions.h").read_text())
    idle = [name for name in declared if name + "(" not in source.read_text()]
    (folder / "idle.c").write_text("".join(f"int {name}() {{ return 0; }}\n" for name in idle))
    library = compile_library(folder, source, folder / "idle.c")
    with zipfile.ZipFile(folder / "ramp.fmu", "w") as archive:
        archive.writestr("modelDescription.xml", description)
        archive.write(library, f"binaries/{platform}/ramp{fmpy.sharedLibraryExtension}")
    return str(folder / "ramp.fmu")


@pytest.fixture
def pack(tmp_path):
    def pack(description=DESCRIPTION, platform=fmpy.platform):
        return build_fmu(tmp_path, 2, Path(__file__).with_name("ramp_fmu.c"), description, platform)

    return pack


def test_an_fmu_of_fmi_3_runs(tmp_path, write):
    source = """#include <stddef.h>
    static double wet;
    void *fmi3InstantiateCoSimulation() { return &wet; }
    int fmi3SetFloat64(void *c, unsigned *refs, size_t n, double *v, size_t m) { return !(wet = *v); }
    int fmi3GetFloat64(void *c, unsigned *refs, size_t n, double *v, size_t m) { return !(*v = wet); }"""
    description = """<fmiModelDescription fmiVersion="3.0" modelName="ramp" instantiationToken="1">
    <CoSimulation modelIdentifier="ramp"/><ModelVariables>
    <Float64 name="moisture_pct" valueReference="0" causality="input" start="12"/>
    <Float64 name="tail_mm" valueReference="1" causality="output"/>
    </ModelVariables><ModelStructure><Output valueReference="1"/></ModelStructure></fmiModelDescription>"""
    path = build_fmu(tmp_path, 3, write("ramp.c", source), description, fmpy.platform_tuple)
    assert run(path).trace["tail_mm"][-1] == pytest.approx(14, abs=1)


def test_an_fmu_is_wired_by_name_and_starts_afresh(pack):
    fault = {"device": "moisture", "mode": "garbage", "at_s": 20}
    first, second = (run(pack(), {"rpm_per_s": 5}, faults=[fault]).trace for _ in range(2))
    assert first["fan_rpm"][-1] == pytest.approx(1150 + 5 * 20, abs=6)
    assert first["tail_mm"][-1] == pytest.approx(14 + 5, abs=1)
    assert np.array_equal(first["fan_rpm"], second["fan_rpm"])
    assert "fmi2DoStep failed" in run(pack(), {"rpm_per_s": -1}).result.error


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"moisture_pct"', '"moisture"', "did you mean 'moisture_pct'"),
        ("CoSimulation", "ModelExchange", "export it for co-simulation"),
        ('"output"', '"local"', "none of its outputs is a setting"),
        ("0.25", "0.3", "does not divide"),
        ("rpm_per_s", "rate", "unknown parameter"),
        ("</ModelVariables>", "", "not an FMU"),
    ],
)
def test_an_fmu_that_does_not_fit_is_refused(pack, old, new, problem):
    with pytest.raises(InputError, match=problem):
        run(pack(DESCRIPTION.replace(old, new)), {"rpm_per_s": 1})


def test_an_fmu_for_another_system_is_refused(pack):
    with pytest.raises(InputError, match="no binary for"):
        run(pack(platform="win32"))


def test_the_c_example_built_as_it_says_does_not_hide_the_python_one(tmp_path):
    shutil.copytree(STARTER, tmp_path, dirs_exist_ok=True)
    command = re.search(r"cc .*", (STARTER / "my_controller.c").read_text())[0]
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    assert PathFinder.find_spec("my_controller", [str(tmp_path)]).origin.endswith(".py")
