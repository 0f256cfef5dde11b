import os
import signal

import pytest
from click.testing import CliRunner
from hypothesis import settings

from harvest_hil.cli.main import main

# torch's threads spin while they wait for each other, which all but stops it when every core has a test.
os.environ["OMP_NUM_THREADS"] = "1"
# A shell's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=2000, deadline=None)
settings.load_profile("quick")  # Unless pytest is given --hypothesis-profile=long.


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs harvest-hil in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write
