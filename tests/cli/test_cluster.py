"""Studies on a real cluster of processes give what they give on local threads."""

import _thread
import os
import signal
import threading
import time

import pandas as pd
import pytest
from conftest import ENCODER, EXAMPLES
from distributed import Client, LocalCluster

import cenote as package

BIND = {"y": "time", "setting": "workload"}
COIN = (EXAMPLES / "coin/coin.pool", EXAMPLES / "coin/coin.csv")

pytestmark = pytest.mark.filterwarnings("ignore::cenote.CenoteWarning")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def test_a_sweep_and_a_calibration_do_not_depend_on_where_they_run(client):
    def sweep(**where):
        return package.sensitivity(*COIN, vary={"belief": [1, 3, 9]}, **where)

    def calibrate(**where):
        return package.Model(COIN[0]).calibrate(pd.read_csv(COIN[1]), simulations=12, **where)

    assert sweep(client=client).equals(sweep(threads=1))
    assert calibrate(client=client).equals(calibrate())
    with pytest.raises(package.Error, match=r"under .*belief=-1"):
        package.sensitivity(*COIN, vary={"belief": [-1]}, client=client)


def test_ctrl_c_frees_the_workers(client):
    def interrupt_when_busy():
        while not any(
            client.run(
                lambda dask_worker: any(
                    "cenote-fit" in str(task.key) for task in dask_worker.state.executing
                )
            ).values()
        ):
            time.sleep(0.01)
        time.sleep(1)
        _thread.interrupt_main()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Thread(target=interrupt_when_busy, daemon=True).start()
    endless = {"warmup": 1_000_000, "chains": 512, "draws": 10}
    with pytest.raises(KeyboardInterrupt):
        package.sensitivity(*COIN, vary={"belief": [1, 3]}, client=client, **endless)
    assert client.submit(abs, -1).result(timeout=60) == 1


def test_nothing_is_lost_when_a_worker_is_killed_in_mid_sweep(client, tmp_path):
    def evaluate(folder, **where):
        models, options = ["partial_pooling", "lasso_no_pooling"], {"alpha": [1 / 8, 1, 2]}
        return package.evaluate(
            models, ENCODER[0], BIND, repetitions=12, scores=tmp_path / folder, **options, **where
        )

    victim, kept_by_then = next(iter(client.run(os.getpid).values())), []

    def kill_after_some():
        while len(kept := list(tmp_path.glob("there/*.json"))) < 5:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        kept_by_then.extend(kept)

    threading.Thread(target=kill_after_some, daemon=True).start()
    there = evaluate("there", client=client)
    assert 5 <= len(kept_by_then) < 60 == len(list(tmp_path.glob("there/*.json")))
    assert there.equals(evaluate("here"))
    assert there.pmape.isna().sum() == 1
