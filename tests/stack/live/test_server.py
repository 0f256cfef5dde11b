import subprocess
import sys

import pytest

from harvest_hil import Scenario
from harvest_hil.errors import InputError
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.live import server
from harvest_hil.stack.live.board import ROWS, Board, Heading, StackBoard
from harvest_hil.stack.live.view import View
from harvest_hil.stack.record import Inputs, Outputs, Record, Result
from live_client import Client


class Obedient:
    def __init__(self):
        self.setup, self.orders = {}, []

    def state(self):
        return {}

    def obey(self, verb, order):
        self.orders.append((verb, order))


@pytest.fixture(scope="module")
def plan():
    return Scenario.of().plan()


@pytest.fixture(scope="module")
def page():
    with pytest.MonkeyPatch.context() as patch, server.LivePage() as opened:
        patch.setattr(server, "FAREWELL_S", 0)
        yield opened


@pytest.fixture
def orders(page, plan):
    page.show(StackBoard(Heading("t", {}), plan, View(())), controls := Obedient())
    return controls.orders


def step(t_s, frame=None, results=(), dropped=0):
    outputs = Outputs({}, bool(frame), {}, {}, 0, t_s)
    return Record(Inputs(t_s, {}, {}, results), outputs, frame, 0.0, dropped)


def test_its_own_page_is_obeyed_also_through_a_tunnel(page, orders):
    client = Client(page.url)
    assert page.url.startswith("http://127.0.0.1:") and page._server.socket.getsockname()[0] == "127.0.0.1"
    for host in (client.address, "localhost:9000"):
        assert (
            client.ask("/pace", {}, Host=host, Origin=f"http://{host}", Sec_Fetch_Site="same-origin")[0]
            == 200
        )
    assert orders == [("pace", {})] * 2
    assert client.ask("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:80", "Origin": "http://localhost.rebound.example:80"},
        {"Host": "localhost:80@rebound.example"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "script"},
    ],
)
def test_other_origins_and_host_names_get_nothing(page, orders, headers):
    client = Client(page.url)
    assert {client.ask(path, **headers)[0] for path in ("/", "/state", "/frame", "/live.js")} == {403}
    assert (client.ask("/pace", {}, **headers)[0], orders) == (403, [])


def test_bad_requests_are_refused(page, orders):
    client = Client(page.url)
    assert client.ask("/pace", {}, Content_Type="text/plain")[0] == 415
    assert {client.ask("/pace", body)[0] for body in (b"{", b"\xff", b"[" * 4000)} == {400}
    assert "4096 bytes" in client.ask("/pace", b"", Content_Length="5000")[1]["error"]
    assert [client.ask(path)[0] for path in ("/state?after=x", "/../server.py", "/pace")] == [400, 404, 404]
    assert orders == []
    with pytest.raises(InputError, match="in use"):
        server.LivePage(int(client.address.partition(":")[2]))


def test_a_page_is_sent_only_what_is_new_of_a_bounded_past(page, plan):
    page.show(board := StackBoard(Heading("t", {}), plan, View(())))
    for quarter in range(4000):
        board.add(step(quarter / 4))
    client = Client(page.url)
    first = client.ask("/state?run=1&after=5000")[1]
    assert ([row[0] for row in first["rows"]], first["setup"]["title"]) == ([*range(1000 - ROWS, 1000)], "t")
    later = client.ask(f"/state?run={first['run']}&after=998")[1]
    assert (len(later["rows"]), "setup" in later) == (1, False)


def test_a_frame_is_shown_with_its_own_result_and_nothing_is_drawn_unasked(plan):
    scenes = []
    board = Board(Heading("t", {}), plan, View((), scene=lambda: scenes.append(1)), [], pixels=False)
    board.add(step(0, Frame(0, 1, None)))
    board.add(step(1, Frame(1, 2, None), dropped=1))
    assert board.frame(True) == {}
    board.add(step(2, Frame(2, 3, None), (Result(0, 1, 2, "first"),), dropped=1))
    assert (board.frame(True), scenes) == ({"t_s": 0, "caption": "first", "image": None}, [])


def test_the_devices_page_loads_neither_the_harness_nor_the_world():
    code = """
import sys
from harvest_hil.cli.device import _show
from harvest_hil.stack.live.server import LivePage
_show(LivePage(), "bench")
print([name for name in sys.modules if name.startswith(("harvest_hil.harness", "harvest_sim", "simpy"))])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
