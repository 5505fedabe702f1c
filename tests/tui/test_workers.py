"""Work that holds the GIL is shared among processes, which changes no result."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import PROGRAM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PLUGIN = """
import os
log = open("log.txt", "w")
log.write("start\\n")

def mine(shop, fails=False, hangs=False):
    if shop.step == 1:
        print(os.getpid(), file=log, flush=hangs)
    while hangs:
        pass
    return float(shop.random.choice(shop.prices)) / (not fails)
"""
RUN = "run bandit --plugin mine.py --set runs=8 --set steps=3000 --format json"


@pytest.fixture(autouse=True)
def _plugin():
    Path("mine.py").write_text(PLUGIN)


def start(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*PROGRAM, *command.split()], text=True, **pipes)


def logged():
    return Path("log.txt").read_text().split() if Path("log.txt").exists() else []


def test_a_plugin_gives_the_same_results_and_loses_no_output(cli):
    parent = start(f"{RUN} --workers 2")
    out, _ = parent.communicate()
    first, *writers = logged()
    assert (first, len(writers)) == ("start", 8)
    assert str(parent.pid) not in writers
    assert out == cli(RUN).out
    assert '"mine"' in out


def test_an_error_in_a_worker_names_its_line():
    parent = start(f"{RUN} --workers 2 --set strategies.mine.fails=true")
    assert "mine.py, line 11: ZeroDivisionError" in parent.communicate()[1]
    assert parent.returncode == 2


def test_no_worker_outlives_the_command():
    parent = start(f"{RUN} --workers 2 --set strategies.mine.hangs=true")
    while len(logged()) < 2:
        time.sleep(0.05)
    parent.terminate()
    parent.communicate(timeout=20)  # the pipes stay open while any worker lives
    assert parent.returncode == 130
