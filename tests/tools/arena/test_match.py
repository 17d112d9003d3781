import json
import shlex
import sys
from dataclasses import replace
from itertools import islice

import pytest

from kosumi._core import native
from kosumi.data import KosumiError, read_games
from kosumi.engine import Board, Engine
from kosumi.nets.model import Model, load_model
from kosumi.tools.arena import play_match
from kosumi.tools.arena.contestants import BarePolicy
from kosumi.tools.arena.refereed_game import Conditions, openings
from kosumi.tools.arena.strength import elo, sprt, wilson_interval
from tests.support import KOSUMI, gnugo, refusal, result_of

OURS = shlex.join([*KOSUMI, "gtp", "--visits", "16", "--threads", "1"])
SCRIPTED = """
import sys, time
for line in sys.stdin:
    if line.startswith("genmove"):
        {}
    else:
        print("=\\n", flush=True)
"""


def scripted(on_genmove):
    return shlex.join([sys.executable, "-c", SCRIPTED.format(on_genmove)])


RESIGNS = scripted('print("= resign\\n", flush=True)')


def test_the_statistics():
    assert wilson_interval(19, 20) == pytest.approx((0.7639, 0.9911), abs=1e-4)
    assert (elo(0.5, 10), round(elo(0.75, 100)), round(elo(1, 10))) == (0, 191, 512)
    assert [sprt(wins, 200, 0, 35) for wins in (80, 105, 130)] == ["worse", "undecided", "better"]


def test_it_beats_gnu_go_and_a_second_call_carries_on(tmp_path):
    words = ("match", OURS, gnugo(), "--size", 9, "--out", tmp_path, "--parallel", 2)
    result_of(*words, "--games", 2)
    first = (tmp_path / "game-0001.sgf").stat().st_mtime_ns
    result = result_of(*words, "--games", 6)
    games = list(read_games(tmp_path))
    assert (result["games"], result["forfeits"]) == (6, [])
    assert (
        result["wins"]
        == sum(game.winner == "bw"[number % 2] for number, game in enumerate(games))
        >= 4
    )
    assert [game.black for game in games[:2]] == [OURS, gnugo()]
    assert games[0].moves[:2] == games[1].moves[:2] != games[2].moves[:2]
    assert (tmp_path / "game-0001.sgf").stat().st_mtime_ns == first
    assert "other settings (komi)" in refusal(*words, "--komi", 0)


@pytest.mark.parametrize(
    ("behaviour", "complaint"),
    [
        ('sys.exit("out of cheese")', "out of cheese"),
        ('print("= A1\\n", flush=True)', "occupied"),
        ('print("= Z99\\n", flush=True)', "not a point"),
        ('print("? busy\\n", flush=True)', "busy"),
        ("time.sleep(600)", "no answer"),
    ],
)
def test_misbehaviour_is_a_reported_forfeit(tmp_path, behaviour, complaint):
    patient = scripted('print("= pass\\n", flush=True)')
    result = result_of(
        "match",
        patient,
        scripted(behaviour),
        "--games",
        2,
        "--size",
        5,
        "--timeout",
        3,
        "--out",
        tmp_path,
    )
    assert (result["wins"], result["endings"]) == (2, {"forfeit": 2})
    assert all(complaint in line for line in result["forfeits"])


def test_a_sequential_test_stops_early(tmp_path):
    result = result_of(
        "match", OURS, RESIGNS, "--games", 500, "--size", 5, "--sprt", 0, 200, "--out", tmp_path
    )
    assert (result["sprt"], result["games"]) == ("better", 8)
    assert len(json.loads((tmp_path / "results.json").read_text())) == 8


def test_a_command_that_cannot_start_is_a_mistake(tmp_path):
    assert "no-such-engine" in refusal("match", RESIGNS, "no-such-engine", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_command_takes_models_and_prints_what_the_call_returns(tmp_path):
    load_model().save(model := tmp_path / "my model.safetensors")
    small = ("--size", 5, "--games", 2, "--visits", 4, "--out", tmp_path / "out")
    printed = result_of("match", model, "shipped", *small)
    returned = play_match(Engine(visits=4), Engine(visits=4), 2, size=5)
    assert (printed["games"], printed["forfeits"], returned["folder"]) == (2, [], None)
    assert printed.keys() == returned.keys()


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_engines_in_this_process_play_just_as_they_do_over_gtp(tmp_path, rules):
    engines = [Engine(visits=visits, seed=3, threads=1) for visits in (12, 3)]
    options = f"gtp --seed 3 --threads 1 --rules {rules} --visits".split()
    commands = [shlex.join([*KOSUMI, *options, str(visits)]) for visits in (12, 3)]
    for name, players in {"here": engines, "gtp": commands}.items():
        play_match(*players, 4, size=7, rules=rules, out=tmp_path / name)
    here, there = ([(g.moves, g.result) for g in read_games(tmp_path / n)] for n in ("here", "gtp"))
    assert here == there


def sharpened(model, factor):
    (network,) = model.networks
    arrays = {name: array.copy() for name, array in network.arrays.items()}
    for name in ("points.weight", "points.bias", "scalars.weight", "scalars.bias"):
        arrays[name][0] *= factor
    return Model((replace(network, arrays=arrays, ladder_penalty=factor * network.ladder_penalty),))


def test_sharper_logits_gain_nothing():
    models = sharpened(load_model(), 3), load_model()
    assert play_match(*(Engine(m, visits=1, seed=0) for m in models), 12, size=7)["wins"] == 6


def test_a_bare_policy_beats_a_random_one():
    result = play_match(BarePolicy(load_model()), BarePolicy(Model()), 20, size=7)
    assert (result["wins"], result["endings"]) == (20, {"count": 20})


def test_no_two_openings_are_alike_in_any_orientation(engine):
    boards = list(islice(openings(Conditions(7), engine), 60))
    assert len({native.fingerprint(7, board.core().actions()) for board in boards}) == 60
    assert boards[:5] == list(islice(openings(Conditions(7), engine), 5))
    assert next(openings(Conditions(7, opening_moves=0), engine)) == Board(7)


@pytest.mark.parametrize("over_gtp", [False, True])
def test_a_match_is_not_carried_on_with_another_model(tmp_path, over_gtp):
    path = tmp_path / "model.safetensors"

    def play(games):
        command = shlex.join([*shlex.split(RESIGNS), "--model", str(tmp_path)])
        player = command if over_gtp else Engine(path, visits=1)
        return play_match(player, RESIGNS, games, size=5, out=tmp_path / "out")["games"]

    load_model().save(path)
    assert (play(1), play(2)) == (1, 2)
    sharpened(load_model(), 2).save(path)
    with pytest.raises(KosumiError, match="models"):
        play(3)


def test_only_a_count_is_recorded_as_one(tmp_path):
    passes, ours = scripted('print("= pass\\n", flush=True)'), Engine(visits=1, resign=False)
    early = play_match(passes, passes, 1, size=9, out=tmp_path / "a")
    judged = play_match(ours, ours, 1, size=9, komi=60.5, adjudicate=True, out=tmp_path / "b")
    assert (early["endings"], judged["endings"]) == ({"estimate": 1}, {"adjudication": 1})
    assert [game.result[1:] for game in read_games(tmp_path)] == ["+", "+"]
