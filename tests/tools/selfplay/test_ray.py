import os

import pytest

from kosumi.data.errors import KosumiError
from kosumi.nets.architectures import Residual
from kosumi.nets.model import Model
from kosumi.tools.budget import Machine
from kosumi.tools.selfplay.cluster import Cluster, shares_of, worker_for
from kosumi.tools.selfplay.driver import Assignment, Plan
from kosumi.tools.selfplay.workers import PlayoutCaps, play_games
from tests.nets.inference.test_runtimes import random_weights


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    # Without this file, a head node asks the cloud providers' metadata addresses where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    # With clustering off, Ray binds to loopback and does not look for this machine's address.
    for name in ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED"):
        monkeypatch.setenv(name, "0")
    ray = pytest.importorskip("ray")
    from ray import cluster_utils

    node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    nodes = cluster_utils.Cluster(
        initialize_head=True, head_node_args=node | {"include_dashboard": False}
    )
    nodes.second = nodes.add_node(**node)
    yield nodes
    ray.shutdown()
    nodes.shutdown()


def test_two_nodes_finish_every_game_though_one_is_killed(cluster):
    assignments = [Assignment(7, 0.5 + game, Plan()) for game in range(800)]
    finished = []

    def on_game(game):
        finished.append(game.assignment.komi)
        if len(finished) == 200:
            cluster.remove_node(cluster.second, allow_graceful=False)

    machine = Machine("cpu", ray=cluster.address)
    play_games(
        [Model((random_weights(Residual(2, 16)),))], assignments, PlayoutCaps(), machine, 0, on_game
    )
    assert sorted(finished) == [assignment.komi for assignment in assignments]
    assert len(cluster.list_all_nodes()) == 1


def test_a_task_that_always_crashes_ends_the_run(cluster):
    with pytest.raises(KosumiError, match="died 5 times"):
        list(Cluster(Machine("cpu", ray=cluster.address)).results(lambda n: os._exit(n), 1, [()]))


def test_every_gpu_gets_a_task_that_fits_its_node():
    nodes = [{"CPU": 64}, {"CPU": 32, "GPU": 4}, {"CPU": 16, "GPU": 4}]
    assert worker_for(nodes, Machine(threads=64, ray="head")) == (Machine("auto", 4), 8)
    assert worker_for(nodes, Machine("cpu", 64, ray="head")) == (Machine("cpu", 1), 112)
    assert shares_of(2048, 8, 4096) == [slice(at, at + 256) for at in range(0, 2048, 256)]
    assert len(shares_of(2048, 2, 64)) == 32
