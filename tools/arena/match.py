"""A match between two players. With a folder, it is resumed from the games that that holds."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from kosumi.data.coordinates import check_size
from kosumi.data.errors import KosumiError
from kosumi.data.files import read_json
from kosumi.data.folder import Folder
from kosumi.data.sgf import to_sgf
from kosumi.engine import Board, Engine
from kosumi.nets.model import load_model
from kosumi.tools.arena import strength
from kosumi.tools.arena.contestants import Contestant, Side, contents_of, name_of, seat
from kosumi.tools.arena.gtp_client import EngineError
from kosumi.tools.arena.refereed_game import Conditions, RefereedGame, openings
from kosumi.tools.progress import progress_bar

Result = dict[str, Any]


def play_match(
    first: Contestant,
    second: Contestant,
    games: int = 20,
    *,
    out: str | os.PathLike[str] | None = None,
    parallel: int = 1,
    sprt: tuple[float, float] | None = None,
    timeout: float = 600,
    **conditions: Any,
) -> Result:
    """The first player's result, as `kosumi match --json` prints it.

    A player is an Engine, or the command that starts a GTP program. The other keywords are the
    fields of Conditions, such as size and komi.
    """
    if unknown := conditions.keys() - Conditions.__dataclass_fields__.keys():
        raise KosumiError(f"{min(unknown)!r} is not a condition of a match")
    if not all(isinstance(player, Contestant) for player in (first, second)):
        raise KosumiError("a player is an Engine, or the command that starts a GTP program")
    if sprt and sprt[0] >= sprt[1]:
        raise KosumiError("sprt takes the lower Elo difference first")
    terms = Conditions(**conditions)
    terms = replace(terms, rules=Board(check_size(terms.size), terms.komi, terms.rules).rules)
    match = _Match((first, second), terms, None if out is None else Path(out), sprt)
    return match.play(games, parallel, timeout)


class _Match:
    def __init__(
        self,
        players: tuple[Contestant, Contestant],
        conditions: Conditions,
        out: Path | None,
        sprt: tuple[float, float] | None,
    ) -> None:
        self._players, self._conditions, self._out = players, conditions, out
        self._folder: Folder | None = None
        self._names, self._sprt = [name_of(player) for player in players], sprt
        self._results: dict[str, Result] = {}
        self._turn, self._stopping = threading.Lock(), threading.Event()

    def play(self, games: int, parallel: int, timeout: float) -> Result:
        self._referee = referee_for(parallel)
        with ExitStack() as stack:
            # A player that does not work at all is a mistake, not a lost game.
            pairs = [
                [
                    stack.enter_context(closing(seat(player, self._conditions.size, timeout)))
                    for player in self._players
                ]
                for _ in range(min(parallel, games))
            ]
            if self._out:
                self._resume(self._out, stack)
            waiting = self._unplayed(games)
            self._bar = stack.enter_context(
                progress_bar(games, "match", "game", initial=len(self._results))
            )
            most = -(-games // parallel)
            with ThreadPoolExecutor(parallel) as pool:
                try:
                    list(pool.map(lambda sides: self._play_on(sides, waiting, most), pairs))
                except BaseException:
                    self._stopping.set()
                    for sides in pairs:
                        for side in sides:
                            side.close()
                    raise
        return self._summary()

    def _resume(self, out: Path, stack: ExitStack) -> None:
        models = [contents_of(player) for player in self._players]
        settings = {"commands": self._names, "models": models, **asdict(self._conditions)}
        folder = Folder(out, settings, writes=("game-*.sgf", "results.json"))
        self._folder = stack.enter_context(folder)
        folder.check("results.json")
        if (out / "results.json").exists():
            self._results = read_json(out / "results.json")

    def _unplayed(self, games: int) -> Iterator[tuple[int, Board]]:
        """It ends early once the sequential test is decided."""
        starts = openings(self._conditions, self._referee)
        for number in range(1, games + 1):
            if number % 2:
                start = next(starts)
            if self._verdict() not in (None, "undecided"):
                return
            if str(number) not in self._results:
                yield number, start.copy()

    def _play_on(self, sides: list[Side], waiting: Iterator[tuple[int, Board]], most: int) -> None:
        referee, running = self._referee, list[RefereedGame]()
        at_once = min(most, *(side.games_at_once for side in sides))
        while not self._stopping.is_set():
            with self._turn:
                for number, board in islice(waiting, at_once - len(running)):
                    running.append(
                        RefereedGame(number, board, self._conditions.adjudicate, referee)
                    )
            if not running:
                return
            for player, side in enumerate(sides):
                if due := [game for game in running if game.player == player and not game.record]:
                    self._move(side, due, self._names[player])
            for game in running:
                # Ctrl-C reaches the programs too, and must not be booked as their forfeit.
                if game.record and not self._stopping.wait(0.2 if game.complaint else 0):
                    with self._turn:
                        self._record(game)
            running = [game for game in running if not game.record]

    @staticmethod
    def _move(side: Side, games: list[RefereedGame], name: str) -> None:
        before = side.seconds
        try:
            moves = side.moves([game.board for game in games])
        except EngineError as error:
            return games[0].forfeit(str(error))
        for game, move in zip(games, moves, strict=True):
            game.play(move, (side.seconds - before) / len(games), name)
        return None

    def _record(self, game: RefereedGame) -> None:
        record = game.record
        assert record
        self._results[str(game.number)] = {
            "colour": game.colour,
            "score": 0.5 if record.winner is None else float(record.winner == game.colour),
            "result": record.result,
            "ending": record.ending,
            "complaint": game.complaint,
            "moves": game.moves,
            "seconds": [round(spent, 3) for spent in game.seconds],
        }
        if self._folder:
            black, white = self._names[:: 1 if game.colour == "b" else -1]
            named = replace(record, black=black, white=white)
            self._folder.write(f"game-{game.number:04}.sgf", to_sgf(named))
            self._folder.write_json("results.json", self._results)
        if game.complaint:
            self._bar.write(f"game {game.number} forfeited: {game.complaint}", sys.stderr)
        self._bar.set_postfix(wins=f"{self._wins():g}", refresh=False)
        self._bar.update()

    def _wins(self) -> float:
        return float(sum(result["score"] for result in self._results.values()))

    def _verdict(self) -> str | None:
        return strength.sprt(self._wins(), len(self._results), *self._sprt) if self._sprt else None

    def _summary(self) -> Result:
        results = self._results.values()

        def total(key: str, side: int) -> float:
            return float(sum(result[key][side] for result in results))

        summary = strength.strength(self._wins(), len(results)) | {
            "wins_as_black": sum(result["score"] for result in results if result["colour"] == "b"),
            "endings": dict(Counter(result["ending"] for result in results)),
            "forfeits": [
                f"game {number}: {result['complaint']}"
                for number, result in self._results.items()
                if result["complaint"]
            ],
            "seconds_per_move": [total("seconds", s) / max(total("moves", s), 1) for s in (0, 1)],
            "players": self._names,
            "folder": self._out and str(self._out),
        }
        return summary | ({"sprt": self._verdict()} if self._sprt else {})


@lru_cache(maxsize=1)
def referee_for(threads: int) -> Engine:
    """The general network on every size, so that openings and counts stay comparable.

    It never searches, so threads and matches can share it, and it is compiled once.
    """
    return Engine(load_model(), threads=threads, device="cpu", memory=8)
