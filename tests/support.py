"""Diagrams, fakes and ways to run the program."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from kosumi._core import native
from kosumi.data import Game
from kosumi.data.coordinates import vertices
from kosumi.data.planes import plane
from kosumi.engine import Board
from kosumi.nets.inference.evaluator import Answer, Evaluator
from tests import forks

ROOT = Path(__file__).parents[1]
KOSUMI = [sys.executable, "-m", "kosumi.tools"]


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the checkout")
    return path


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def gnugo(level=1):
    program = require(shutil.which("gnugo") or shutil.which("/usr/games/gnugo"), "GNU Go")
    return f"{program} --mode gtp --level {level} --chinese-rules --positional-superko"


def diagram(text, to_move="b", symmetry=0, **options):
    """X is Black and O is White. Any other letter is an empty point, returned by that name."""
    cells = np.array([line.split() for line in text.strip().splitlines()])
    size = len(cells)
    turned = np.empty(size * size, cells.dtype)
    turned[native.symmetry_indices(size, size, symmetry).ravel()] = cells.ravel()
    named = list(zip(turned.tolist(), vertices(size), strict=False))
    board = Board(size, **options)
    board.place(("b" if cell == "X" else "w", at) for cell, at in named if cell in "XO")
    board.to_move = to_move
    return board, {cell: at for cell, at in named if cell not in "XO."}


def marked(board, plane):
    return {vertices(board.size)[move] for move in np.flatnonzero(board.planes()[plane])}


def random_board(seed, size, moves, rules="chinese"):
    random, board = np.random.default_rng(seed), Board(size, rules=rules)
    for _ in range(moves):
        board.play(board.to_move, random.choice(board.legal_moves()))
    return board


def random_game(seed, size=9, moves=60, **facts):
    actions = random_board(seed, size, moves).to_game().actions
    return Game(size, actions, **({"komi": 7.5, "winner": "bw"[seed % 2]} | facts))


class FakeEvaluator(Evaluator):
    """A flat policy, and a lead of ten points for each stone more than the opponent has."""

    def __init__(self, preferred=None, change=lambda answer, words: answer):
        super().__init__(native.PlanesEncoder(7), lambda at: change(self._fake(*at), at.spatial))
        self.positions = 0
        self._preferred = preferred

    def _fake(self, words, komi):
        rows, area = len(words), words.shape[-1] ** 2
        self.positions += rows
        own, other = (plane(words, bit).astype(np.float32) for bit in (0, 1))
        logits = np.zeros((rows, area + 1), np.float32)
        if self._preferred is not None:
            logits[:, :-1] = 6 * plane(words, self._preferred).reshape(rows, -1)
        ownership = (own - other).reshape(rows, area)
        lead = 10 * ownership.sum(1) - komi[:, 0]
        # Unlike a tanh, this rounds alike on every machine.
        return Answer(logits, lead / np.sqrt(lead * lead + 1600), lead, ownership)


def run(*words, stdin="", **options):
    if words and words[0] in ("train", "pipeline", "experiment"):
        return _run_forked(words, **options)
    command = [*KOSUMI, *map(str, words)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=600, **options
    )


def _run_forked(words, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = forks.start(words, *outputs, cwd)
        process.join(600)
        process.kill()
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(words, process.exitcode, *texts)


def result_of(*words, **options):
    finished = run(*words, "--json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def refusal(*words, **options):
    finished = run(*words, **options)
    assert (finished.returncode, finished.stdout) == (2, ""), finished.stderr
    (line,) = finished.stderr.splitlines()
    return line


def kill_once(ready, *words):
    process = forks.start(words)
    while not ready():
        assert process.is_alive(), "it ended before it could be killed"
        time.sleep(0.02)
    process.kill()
    process.join()


def plays(model):
    finished = run("gtp", "--model", model, "--visits", 8, stdin="boardsize 7\ngenmove b\n")
    return (
        finished.stdout.startswith("= \n\n= ")
        and "?" not in finished.stdout
        and not finished.stderr
    )
