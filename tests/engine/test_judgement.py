"""Counting, passing and resigning."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kosumi.data import read_games
from kosumi.data.coordinates import handicap_moves, opponent, sign, vertices
from kosumi.engine import Board
from kosumi.engine.player import Player
from tests import positions
from tests.support import diagram, run, shared


def player_of(engine, **settings):
    engine.configure(replace(engine.settings, **({"visits": 30} | settings)))
    return Player(engine)


@pytest.mark.parametrize(
    ("rules", "result"), [("chinese", "B+1.5"), ("aga", "B+1.5"), ("japanese", "B+1.5")]
)
def test_passing_changes_neither_the_dead_stones_nor_the_score(engine, rules, result):
    board, _ = diagram(positions.FINISHED, rules=rules)
    for colour in "bwb":
        judgement = engine.judge(board)
        assert (judgement.result, set(judgement.dead), judgement.settled) == (
            result,
            positions.FINISHED_DEAD,
            True,
        )
        board.play(colour, "pass")


def test_territory_rules_charge_for_a_stone_inside_and_area_rules_do_not(engine):
    def score(rules):
        board, _ = diagram(positions.FINISHED, rules=rules)
        board.play("b", "A1")
        return engine.judge(board).score

    assert (score("chinese"), score("korean")) == (1.5, 0.5)


def test_tromp_taylor_takes_nothing_off(engine):
    board, _ = diagram(positions.FINISHED, rules="tromp-taylor")
    board.play_all([("b", "pass"), ("w", "pass")])
    assert (engine.judge(board).dead, engine.judge(board).score) == ([], -7.5)


@pytest.mark.parametrize("name", positions.SEKIS)
def test_seki_is_alive_and_left_unfilled(engine, name):
    board, points = diagram(positions.SEKIS[name])
    judgement = engine.judge(board)
    assert judgement.dead == []
    assert {"B9", "D9", "A8"} <= set(judgement.seki)
    for colour in "bw":
        board.to_move = colour
        assert player_of(engine, resign=False).decide(board).move not in points.values()


def test_eyes_in_seki_are_no_territory(engine):
    text = positions.SEKIS["one eye each"]
    scores = [
        engine.judge(diagram(text, komi=0, rules=rules)[0]).score
        for rules in ("chinese", "japanese")
    ]
    assert scores[0] - scores[1] == text.count("X") - text.count("O")


@pytest.mark.parametrize("name", positions.DEAD_SHAPES)
def test_dead_shapes_are_reported_dead(engine, name):
    dead = engine.judge(diagram(positions.DEAD_SHAPES[name], "w")[0]).dead
    assert {"D9", "D8"} <= set(dead)
    assert "B9" not in dead


@pytest.mark.parametrize(
    ("rules", "bonus"), [("chinese", 4), ("aga", 3), ("tromp-taylor", 0), ("new-zealand", 0)]
)
@pytest.mark.parametrize("as_moves", [False, True])
def test_whites_handicap_bonus(engine, rules, bonus, as_moves):
    board, stones = Board(9, 0.5, rules), [("b", f"E{row}") for row in range(1, 5)]
    (board.play_all if as_moves else board.place)(stones)
    for row in range(1, 10):
        board.play_all([("w", f"F{row}"), ("b", f"E{row + 4}" if row < 6 else "pass")])
    assert engine.judge(board).score == 45 - 36 - 0.5 - bonus


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
@pytest.mark.parametrize("komi", [-20.5, 40.5])
@pytest.mark.parametrize("colour", "bw")
def test_on_a_settled_board_it_passes_winning_or_losing(engine, rules, komi, colour):
    board, _ = diagram(positions.FINISHED, colour, komi=komi, rules=rules)
    assert player_of(engine).decide(board).move == "pass"
    board.play(opponent(colour), "pass")
    assert player_of(engine).decide(board).move == "pass"


OPEN_BORDER = positions.FINISHED.replace(". . . . X O . O .", ". . . . . . . O .")
OPEN_KO = positions.FINISHED.replace(
    ". . X . X O . . .\n    . . . . X O . O .", ". . X . X O . . .\n    . . . X O . O O ."
)


@pytest.mark.parametrize("text", [". . . . . . . . .\n" * 9, OPEN_BORDER, OPEN_KO])
@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_a_pass_with_something_open_is_answered_by_a_move(engine, text, rules):
    board, _ = diagram(text, "w", rules=rules)
    board.play("w", "pass")
    assert player_of(engine).decide(board).move not in ("pass", "resign")


@pytest.mark.parametrize("text", [positions.FINISHED, *positions.DEAD_SHAPES.values()])
def test_cleaning_up_takes_every_dead_stone_before_it_passes(engine, text):
    board, player = diagram(text)[0], player_of(engine, visits=8)
    expected = engine.judge(board).owners == 1
    while (move := player.decide(board, clean_up=True).move) != "pass":
        board.play_all([("b", move), ("w", "pass")])
        assert board.move_count < 80
    assert (board.core().owners() == 1)[expected].all()


@pytest.mark.parametrize("source", ["kgs", "tygem", "pro"])
def test_the_count_agrees_with_recorded_results(engine, source, pytestconfig):
    """With -s and --all-games this prints the figures that docs/measurements.md gives."""
    games = read_games(shared(f"games/{source}-test.tar.xz"))
    counted = [g for g in games if g.ending == "count" and g.komi is not None and g.size == 19]
    found = []
    for game in counted if pytestconfig.getoption("all_games") else counted[:50]:
        judged, recorded = engine.judge(Board.from_game(game)), sign(game.winner) * game.margin
        found.append(
            (judged.score * recorded > 0, abs(judged.score - recorded) <= 1, judged.settled)
        )
    same_winner, within_a_point, settled = np.array(found).T
    print(source, len(found), "games;", "same winner, within a point, settled:", np.sum(found, 0))
    print("same winner among the settled:", same_winner[settled].sum())
    assert same_winner[settled].mean() > 0.95
    assert within_a_point.mean() > 0.85


def test_the_win_rate_falls_as_komi_rises(engine):
    rates = [engine.analyze(Board(9, komi), 1).winrate for komi in range(-50, 51, 5)]
    assert (np.diff(rates) < 0).all()


def test_a_half_point_game_turns_on_komi(engine):
    boards = [diagram(positions.FINISHED, komi=komi)[0] for komi in (8.5, 9.5)]
    assert [engine.judge(board).result for board in boards] == ["B+0.5", "W+0.5"]


@pytest.mark.parametrize("stones", range(2, 10))
def test_it_gives_a_handicap_without_resigning_or_flailing(engine, stones):
    board, player = Board(19, 0.5), player_of(engine, visits=6)
    board.place(("b", vertices(19)[move]) for move in handicap_moves(19, stones))
    board.to_move = "w"
    for _ in range(16):
        board.play(board.to_move, player.decide(board).move)
    assert not [
        at
        for colour, at in board.moves
        if colour == "w" and (at[0] in "AT" or at[1:] in ("1", "19"))
    ]


@pytest.mark.parametrize(
    ("name", "dead", "result"),
    [
        ("seki-no-eyes", 0, "B+0.5"),
        ("seki-corner-three", 0, "W+25.5"),
        ("bent-four-japanese", 8, "W+38.5"),
    ],
)
def test_what_a_network_misjudges_is_read_out(engine, name, dead, result):
    (game,) = read_games(Path(__file__).parent / f"endings/{name}.sgf")
    judgement = engine.judge(Board.from_game(game))
    assert (len(judgement.dead), judgement.result) == (dead, result)


@pytest.mark.parametrize("seed", [4, 5, 10])
def test_it_kills_before_it_fills_a_dame(seed):
    commands = (Path(__file__).parent / "endings/dame-instead-of-kill.gtp").read_text()
    played = run("gtp", "--threads", 1, "--visits", 200, "--seed", seed, stdin=commands)
    assert "play C2" in played.stdout


@pytest.mark.parametrize("passes", range(3))
def test_a_clean_up_looks_first_at_the_dead_stones(engine, passes):
    board, _ = diagram(positions.FINISHED, to_move="bw"[passes % 2])
    for _ in range(passes):
        board.play(board.to_move, "pass")
    decision = player_of(engine).decide(board, clean_up=True)
    priors = dict(zip(vertices(9), decision.analysis.policy, strict=True))
    beside = ("A8", "C8", "B9", "B7")
    assert decision.move in beside
    assert sum(priors[at] for at in beside) > 2 * priors["pass"]


@pytest.mark.parametrize("level", ["beginner", "full"])
@pytest.mark.parametrize(("size", "stones"), [(9, 6), (9, 9), (11, 9)])
def test_however_far_behind_it_plays_on_an_open_board(engine, size, stones, level):
    board, player = Board(size, 0.5), player_of(engine, visits=8, level=level, resign=False)
    board.place(("b", vertices(size)[move]) for move in handicap_moves(size, stones))
    board.to_move = "w"
    for _ in range(30):
        board.play(board.to_move, player.decide(board).move)
    assert "pass" not in [at for _, at in board.moves]


def test_the_leader_is_not_first_to_pass_with_half_the_board_loosely_held(engine):
    board = Board(9, 0.5)
    black = "H9 A8 H8 B7 C7 F7 G7 D6 E6 C5 G5 F4 C3 G3"
    white = "B9 E9 G9 B8 C8 D8 F8 G8 D7 E7 F6 F5"
    board.place([*(("b", at) for at in black.split()), *(("w", at) for at in white.split())])
    board.to_move = "b"
    assert player_of(engine).decide(board).move != "pass"


@pytest.mark.parametrize("symmetry", range(0, 8, 3))
def test_it_does_not_connect_a_stone_into_atari(engine, symmetry):
    board, points = diagram(
        """
        . . X O O O O X a
        X . X O . O O O X
        . . . X O O O X .
        . X X X X X O X X
        X X O O X O O X .
        O O O O O O X X .
        O X X X . O O X .
        O X . . . O X . X
        O X . . . O X . X
        """,
        symmetry=symmetry,
        rules="japanese",
    )
    decision = player_of(engine, resign=False).decide(board)
    assert decision.analysis.settled
    assert decision.move != points["a"]


@pytest.mark.parametrize("level", ["beginner", "full"])
def test_a_whole_game_ends_settled_with_no_territory_filled(engine, level):
    board, player = Board(9, 6.5, "japanese"), player_of(engine, level=level, resign=False)
    while board.passes_in_a_row < 2:
        decision = player.decide(board)
        if decision.analysis.settled and decision.move != "pass":
            before = engine.judge(board).score
            board.play(mover := board.to_move, decision.move)
            assert sign(mover) * (engine.judge(board).score - before) > -1.5, board
        else:
            board.play(board.to_move, decision.move)
        assert board.move_count < 200
    assert engine.judge(board).settled


def test_a_search_without_ownership_still_ends_the_game(engine):
    player = player_of(engine, rollout_weight=1, policy_network=False)
    assert player.decide(diagram(positions.FINISHED)[0]).move == "pass"
    assert player.decide(diagram(OPEN_BORDER)[0]).move != "pass"


def test_it_resigns_a_hopeless_game_but_not_at_once(engine):
    board, player = Board(9, 70.5), player_of(engine, visits=4)
    while (move := player.decide(board).move) != "resign":
        board.play(board.to_move, move)
    assert board.to_move == "b"
    assert 20 < board.move_count < 30
