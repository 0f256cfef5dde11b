"""A command with --live, and its page as a program sees it."""

import http.client
import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit


class Client:
    def __init__(self, url):
        self.url, self.address = url, urlsplit(url).netloc

    def ask(self, path, body=None, **headers):
        """The status, and the body as JSON if it is. Underscores in a header's name are dashes."""
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            if body is None:
                connection.request("GET", path, headers=given)
            else:
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                connection.request("POST", path, data, {"Content-Type": "application/json", **given})
            reply = connection.getresponse()
            content = reply.read()
        return reply.status, json.loads(content) if "json" in reply.headers["Content-Type"] else content

    def order(self, verb, **order):
        status, reply = self.ask(f"/{verb}", order)
        assert status == 200, reply
        return reply

    def until(self, condition):
        deadline_s = time.monotonic() + 90
        while not ((state := self.ask("/state")[1])["run"] and condition(state)):
            assert time.monotonic() < deadline_s and not state["over"], state["notes"]
            time.sleep(0.05)
        return state


@contextmanager
def live(folder, *words, python=()):
    command = [sys.executable, *python, "-m", "harvest_hil", *map(str, words), "--live"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Live: ")).split()[1]
            yield process, Client(url)
        finally:
            process.kill()
