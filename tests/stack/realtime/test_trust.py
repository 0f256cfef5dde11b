"""What a device accepts from serve."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harvest_hil import Scenario
from harvest_hil.errors import InputError
from harvest_hil.stack.realtime.channel import FORMAT, Channel, Gone
from harvest_hil.stack.realtime.trust import Local


@pytest.fixture
def setup():
    scenario = Scenario.of()
    bench = scenario.stub_bench().model_dump(mode="json")
    plan = scenario.plan().model_dump(mode="json")
    return {"format": FORMAT, "plan": plan, "bench": bench, "ports": dict.fromkeys(bench["links"], 4000)}


def test_stubs_are_reached_only_at_serves_own_address(setup):
    ports = Local("127.0.0.1").orders(setup).stub_ports
    assert (ports["servos"], ports["video"]) == ("socket://127.0.0.1:4000", "http://127.0.0.1:4000")
    setup["ports"]["video"] = "videotestsrc ! appsink"
    with pytest.raises(ValueError, match="int"):
        Local("127.0.0.1").orders(setup)


@pytest.mark.parametrize("name", ["some.module:Thing", "/there/mine.py:Mine", "/there/mine.so"])
def test_serve_cannot_name_code(setup, name):
    setup["plan"]["controller"]["name"] = name
    with pytest.raises(InputError, match="start the device with --controller"):
        Local("127.0.0.1").orders(setup)


def test_the_devices_own_controller_is_used_if_the_scenario_names_it_too(setup, write):
    ours = f"{write('mine.py', '')}:Mine"
    with pytest.raises(InputError, match="give serve --controller too"):
        Local("127.0.0.1", controller=ours).orders(setup)
    setup["plan"]["controller"]["name"] = "/there/mine.py:Mine"
    assert Local("127.0.0.1", controller=ours).orders(setup).plan.controller.name == ours


def test_serve_cannot_name_a_model_a_real_port_or_another_bench(setup, write, tmp_path):
    with pytest.raises(InputError, match="--model"):
        Local("127.0.0.1").orders({**setup, "plan": {**setup["plan"], "model": "/there/net.onnx"}})
    with pytest.raises(InputError, match="differs from serve's bench"):
        Local("127.0.0.1", write("b.yaml", "links: {}\ndevices: {}")).orders(setup)
    setup["bench"]["links"]["servos"]["port"] = str(tmp_path / "tty")
    with pytest.raises(InputError, match="has real links"):
        Local("127.0.0.1").orders(setup)


@pytest.mark.parametrize("key", ["right", "wrong"])
def test_both_sides_need_the_key(key):
    def greet(end, key, as_server):
        with closing(Channel(end, "it")) as channel:
            channel.greet(key, as_server)

    with ThreadPoolExecutor() as pool:
        sides = [
            pool.submit(greet, *each)
            for each in zip(socket.socketpair(), ("right", key), (True, False), strict=True)
        ]
    assert [type(side.exception()) for side in sides] == [type(None) if key == "right" else Gone] * 2


def test_silence_counts_as_death():
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(Gone, match="serve has been silent"):
        Channel(ours, "serve").receive(0.01)
