import io
import json

import pytest

from kosumi.engine.json_protocol import serve
from tests.support import run

QUERY = {
    "id": "q",
    "boardXSize": 9,
    "boardYSize": 9,
    "rules": "japanese",
    "komi": -30.5,
    "maxVisits": 20,
    "moves": [["B", "E5"], ["W", "(0,0)"]],
}


def answers_to(engine, *queries):
    lines = "\n".join(query if isinstance(query, str) else json.dumps(query) for query in queries)
    serve(engine, io.BytesIO(lines.encode()), written := io.BytesIO())
    return [json.loads(line) for line in written.getvalue().splitlines()]


def test_each_turn_is_answered_from_blacks_side(engine):
    extras = {
        "analyzeTurns": [2, 1],
        "includeOwnership": True,
        "includePolicy": True,
        "includeMovesOwnership": True,
    }
    first, second = sorted(
        answers_to(engine, QUERY | extras), key=lambda answer: answer["turnNumber"]
    )
    assert [answer["rootInfo"]["currentPlayer"] for answer in (first, second)] == ["W", "B"]
    for answer in (first, second):
        root, best = answer["rootInfo"], answer["moveInfos"][0]
        assert (answer["id"], answer["isDuringSearch"], root["visits"]) == ("q", False, 20)
        assert min(root["winrate"], best["winrate"]) > 0.7
        assert min(root["scoreLead"], best["scoreLead"]) > 20
        assert min(answer["ownership"][40], best["ownership"][40]) > 0
    assert [index for index, prior in enumerate(second["policy"]) if prior == -1] == [0, 40]


def test_the_side_to_move_may_be_asked_for(engine):
    overrides = {
        "overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"},
        "analyzeTurns": [1],
    }
    assert answers_to(engine, QUERY | overrides)[0]["rootInfo"]["winrate"] < 0.3


def test_setup_and_allowed_moves(engine):
    allowed = [{"player": "W", "moves": ["C3"], "untilDepth": 1}]
    query = QUERY | {
        "moves": [],
        "initialStones": [["B", "C7"], ["B", "G3"]],
        "allowMoves": allowed,
    }
    assert [move["move"] for move in answers_to(engine, query)[0]["moveInfos"]] == ["C3"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[
            ("moves", value)
            for value in (None, 3, [["B"]], [["B", "Z1"]], [["B", "E5"], ["W", "E5"]], [[1, 2]])
        ],
        *[
            ("boardXSize", "9"),
            ("boardYSize", 13),
            ("komi", "much"),
            ("komi", 1e30),
            ("rules", "chess"),
            ("rules", 7),
        ],
        *[
            ("analyzeTurns", [3]),
            ("analyzeTurns", []),
            ("maxVisits", 0),
            ("maxVisits", 1.5),
            ("avoidMoves", [{}]),
        ],
        *[
            ("initialStones", [["B", "pass"]]),
            ("initialPlayer", "X"),
            ("includePolicy", "yes"),
            ("action", "dance"),
        ],
    ],
)
def test_a_bad_query_gets_an_error_and_the_rest_go_on(engine, field, value):
    error, answer = answers_to(engine, QUERY | {"id": "bad", field: value}, QUERY)
    assert (error["id"], error["field"], bool(error["error"])) == ("bad", field, True)
    assert answer["moveInfos"]


@pytest.mark.parametrize("line", ["{", "[]", "{}", "[" * 100_000, "x" * 2_000_000], ids=len)
def test_a_line_that_is_no_query(engine, line):
    error, answer = answers_to(engine, line, QUERY)
    assert (list(error), answer["id"]) == (["error"], "q")


def test_terminate_answers_every_turn(engine):
    endless = QUERY | {
        "maxVisits": 10**12,
        "analyzeTurns": [0, 1, 2],
        "reportDuringSearchEvery": 0.02,
    }
    stop = {"id": "stop", "action": "terminate", "terminateId": "q"}
    answers = answers_to(engine, endless, stop)
    assert stop in answers
    assert sorted(a["turnNumber"] for a in answers if a.get("isDuringSearch") is False) == [0, 1, 2]


def test_the_command_serves_the_protocol():
    finished = run("analysis", stdin=json.dumps(QUERY) + "\n")
    assert (json.loads(finished.stdout)["rootInfo"]["visits"], finished.stderr) == (20, "")
