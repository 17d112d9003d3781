"""Positions that several kinds of test share."""

# Black to play at a captures the white stone in a ladder, unless White has a stone at b.
LADDER = """
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . b . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . a . . . . . . . . .
    . . X O e . . . . . . . .
    . . . X X . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
"""

LONG_LADDER = """
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . b . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . a . . . . . . .
    . . . . X O e . . . . . .
    . . . X O O X . . . . . .
    . . X O O X . . . . . . .
    . . . X X . . . . . . . .
    . . . . . . . . . . . . .
    . . . . . . . . . . . . .
"""

# Seki with no eyes, and with one eye each. Neither side may fill a or b.
SEKIS = {
    "no eyes": """
        a X X X b O X . .
        O O O O O O X . .
        X X X X X X X . .
        . . . . . . . . .
        X X X X X X X X X
        O O O O O O O O O
        . . . . . . . . .
        . . . O . O . . .
        . . . . . . . . .
    """,
    "one eye each": """
        . O a X . X O . .
        O O O X X X O . .
        X X X O O O O . .
        . . X O . . . . .
        . . X O . . O . .
        . . X O . . . . .
        . . X O . . O . .
        . . X O . . . . .
        . . X O . . . . .
    """,
}

# The white group in the corner is dead, with Black already on its vital point.
_OUTSIDE = """
        X X X X X X X X X
        O O O O O O O O O
        . . . O . O . . .
        . . . . . . . . ."""
DEAD_SHAPES = {
    "three": """
        . X . O X . . . .
        O O O O X . . . .
        X X X X X . X . .
        . . . . . . . . .
        . . . . . . . . ."""
    + _OUTSIDE,
    "pyramid four": """
        . X . O X . . . .
        O . O O X . . . .
        O O O X X . X . .
        X X X X . . . . .
        . . . . . . . . ."""
    + _OUTSIDE,
    "bulky five": """
        . X . O X . . . .
        . . O O X . . . .
        O O O X X . X . .
        X X X X . . . . .
        . . . . . . . . ."""
    + _OUTSIDE,
    "rabbity six": """
        X X O O X . . . .
        X X . O X . . . .
        O . O O X . X . .
        O O O X X . . . .
        X X X X . . . . ."""
    + _OUTSIDE,
}

# Black has 45 points of area and White 36, with the dead stones off. Nothing is left to play.
FINISHED = """
    . . . . X O . . .
    . O . . X O . . .
    . . . . X O . X .
    . . X . X O . . .
    . . . . X O . O .
    . . . . X O . . .
    . . X . X O . O .
    . . . . X O . . .
    . . . . X O . . .
"""
FINISHED_DEAD = {"B8", "H7"}

# Black plays at a to begin a cycle of three kos.
TRIPLE_KO = """
    . X O . . . . . .
    X O a O . . . . .
    . X O . . . . . .
    . . . . . . . . .
    . X O . . . X O .
    X b X O . X O c O
    . X O . . . X O .
    . . . . . . . . .
    . . . . . . . . .
"""
TRIPLE_KO_CYCLE = [("b", "C8"), ("w", "B4"), ("b", "H4"), ("w", "B8"), ("b", "C4"), ("w", "G4")]
