import subprocess
import sys

import pytest
from helpers import ENVIRONMENT

from ddgan_tf.parallel import in_processes, in_threads


@pytest.mark.parametrize("spread", [in_threads, in_processes])
def test_results_come_in_order_and_an_error_reaches_the_caller(spread):
    assert list(spread(int, map(str, range(100)))) == list(range(100))
    with pytest.raises(ValueError, match="seven"):
        list(spread(int, ["1", "seven", "3"]))


def test_workers_end_with_a_parent_that_is_killed():
    script = """
import time
from ddgan_tf.parallel import in_processes
for _ in in_processes(time.sleep, [0, 90, 90]):
    print("started", flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=ENVIRONMENT) as parent:
        assert parent.stdout.readline() == b"started\n"
        parent.kill()
        parent.communicate(timeout=60)  # The workers hold the pipe open for as long as they live.
