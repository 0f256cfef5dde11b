import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harvest_hil import Scenario
from live_client import live
from surveys import PLOT
from weeded import ROW

NAME = "<x-mine>wet</x-mine> & cold"


def test_a_harvest_is_watched_steered_and_saved(visit, expect, look, write, tmp_path):
    write(
        "s.yaml",
        json.dumps({"name": NAME, "duration_s": 40, "controller": "fixed", "batch": {"impurity_pct": 6}}),
    )
    with live(tmp_path, "run", "s.yaml", "--speed", 0, "--out", "out") as (process, client):
        page = visit(client.url)
        expect(page.locator("#status")).to_have_text("paused")
        expect(page.locator("h1")).to_have_text(NAME)
        page.get_by_label("fan_rpm", exact=True).fill("900")
        expect(page.get_by_label("fan_rpm by hand")).to_have_text("hand")
        expect(page.locator(".held output")).to_have_text("900")
        page.get_by_label("Device").select_option("moisture")
        page.get_by_label("Mode").select_option("delayed")
        expect(page.locator("#by")).to_have_text("By: seconds late")
        page.get_by_label("By", exact=True).fill("100")
        page.get_by_role("button", name="Inject").click()
        expect(page.locator("#refusal")).to_contain_text("the run ends at 40 s")
        page.get_by_label("Mode").select_option("off")
        page.get_by_role("button", name="Inject").click()
        expect(page.locator("#faults")).to_have_text("moisture off, from 1 s")

        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#health .faulty")).to_have_text("moisture: no reply")
        expect(page.locator("#warning")).to_have_text("Impurity is above 2 %")
        expect(page.locator("#drawing [data-device=fan]")).to_contain_text(re.compile(r"9\d\d rpm"))
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#status")).to_have_text("paused")
        expect(page.locator("#caption")).to_contain_text("% impurity")
        assert page.locator("#plots .line").first.get_attribute("d").count("L") >= 3
        look(page, "harvest")
        marked = page.locator("#frame").get_attribute("src")
        page.get_by_label("overlay").uncheck()
        expect(page.locator("#frame")).not_to_have_attribute("src", marked)

        page.get_by_role("button", name="End").click()
        page.get_by_label("fan_rpm by hand").click()
        expect(page.get_by_label("fan_rpm by hand")).to_have_text("auto")
        page.get_by_role("button", name="Save as scenario").click()
        expect(page.locator("#saved")).to_contain_text("harvest-hil run out/")
        (saved,) = map(Scenario.load, tmp_path.glob("out/*.yaml"))
        assert (saved.manual[0].value, saved.manual[0].until_s) == (900, saved.faults[0].until_s)
        assert saved.faults[0].until_s < 40
        page.get_by_role("button", name="max").click()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#status")).to_have_text("finished")
        expect(page.locator("#notes")).to_contain_text(f"pass{NAME} (seed 0)")
        assert process.wait(60) == 0


def test_the_drone_and_the_robot_follow_each_other_on_one_page(visit, expect, look, write, tmp_path):
    write("s/1.yaml", json.dumps(PLOT)), write("s/2.yaml", json.dumps({**ROW, "field": {"length_m": 200}}))
    with live(tmp_path, "run", "s", "--camera", "perfect", "--speed", 0) as (_, client):
        page = visit(client.url)
        expect(page.get_by_label("The map so far")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#caption")).to_contain_text("% cover")
        client.order("pace", paused=True)
        expect(page.locator("#drawing image")).to_have_attribute("href", re.compile("^data:image/png"))
        expect(page.locator("#no-frame")).to_contain_text("--camera pixels")
        look(page, "residue")
        client.order("pace", paused=False, speed=10)
        expect(page.get_by_label("The robot on its row")).to_be_visible()
        client.order("pace", speed=1)
        expect(page.locator("#caption")).to_contain_text("maize")
        page.get_by_role("button", name="Pause").click()
        page.get_by_label("hoe_mm", exact=True).fill("50")
        expect(page.get_by_label("hoe_mm by hand")).to_have_text("hand")
        assert client.ask("/state")[1]["controls"]["manual"][0]["value"] == 50
        assert page.locator("#drawing ellipse").count() > 20
        look(page, "weeding")
        page.close()


@pytest.fixture
def other_site(write, tmp_path):
    write("site/index.html", "<title>another site</title>")
    site = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with site:
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


def test_another_site_can_neither_read_nor_steer_and_a_dead_run_looks_dead(
    browser, expect, other_site, write, tmp_path
):
    write("s.yaml", "controller: fixed")
    with live(tmp_path, "run", "s.yaml", "--camera", "perfect", "--speed", 0) as (process, client):
        client.until(lambda state: state["faults"] is not None)
        page = browser.new_page(reduced_motion="reduce")
        page.goto(other_site)
        tries = """url => Promise.allSettled([
          fetch(url + "state"),
          fetch(url + "pace", {method: "POST", mode: "no-cors", body: '{"paused": false}'}),
          fetch(url + "pace", {method: "POST", headers: {"Content-Type": "application/json"},
                               body: '{"paused": false}'}),
        ]).then(all => all.map(each => each.status))"""
        assert page.evaluate(tries, client.url) == ["rejected"] * 3
        assert client.ask("/state")[1]["controls"]["paused"]
        page.goto(client.url)
        expect(page.locator("#status")).to_have_text("paused")
        process.kill()
        expect(page.locator("#status")).to_contain_text("these values are old")
        expect(page.locator("#pause")).to_be_disabled()
