import os
import tempfile

import pytest
from hypothesis import settings

from kosumi._core import native
from kosumi.data import dataset
from kosumi.data.dataset import GameTable
from kosumi.engine import Engine
from kosumi.tools.selfplay import driver

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Neither the user's usual network nor their cache may reach the tests, or the commands they start.
_CACHE = tempfile.TemporaryDirectory()
os.environ |= {"KOSUMI_MODEL": "shipped", "XDG_CACHE_HOME": _CACHE.name}
# The workers fill every core, so a command's idle threads must not spin.
os.environ |= {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}


def pytest_addoption(parser):
    parser.addoption("--all-games", action="store_true", help="count every test game")


@pytest.fixture(scope="session")
def _loaded_engine():
    return Engine(threads=1, device="cpu", seed=1)


@pytest.fixture
def engine(_loaded_engine):
    """The shipped model on one seeded thread. A test may configure it as it likes."""
    original = _loaded_engine.settings
    yield _loaded_engine
    _loaded_engine.configure(original)


@pytest.fixture(scope="session")
def self_play_games(_loaded_engine):
    played = []
    assignments = [driver.Assignment(7, 7.5, driver.Plan())] * 120
    driver.play(assignments, [_loaded_engine.evaluator], played.append, caps=native.PlayoutCaps())
    return driver.table_of(played)


@pytest.fixture(scope="session")
def games_folder(tmp_path_factory, self_play_games):
    """A data set that stands in for human games."""
    folder = tmp_path_factory.mktemp("games")
    dataset.write_shard(folder, GameTable.of(list(self_play_games.games())))
    return folder
