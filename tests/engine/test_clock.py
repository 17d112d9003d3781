"""The clock, against an arbiter that keeps its own time. No test here waits."""

import pytest

from kosumi.engine.clock import LONGEST_MOVE, Clock, TimeControl

LAG = 0.2
INSTANT_MOVE = 0.005


class Arbiter:
    def __init__(self, control):
        self.control, self.main = control, control.main
        self.period, self.stones = control.period, control.stones

    def charge(self, seconds):
        overtime, self.main = seconds - self.main, max(0, self.main - seconds)
        if overtime > 0:
            self.period, self.stones = self.period - overtime, self.stones - 1
            assert self.period > 0, "lost on time, or lost a period"
            if self.stones == 0:
                self.period, self.stones = self.control.period, self.control.stones
        self.main += self.control.increment

    def report(self):
        count = self.stones if self.control.stones > 1 else self.control.periods
        return (int(self.main), 0) if self.main else (int(self.period), count)


@pytest.mark.parametrize(
    "control",
    [
        TimeControl(120),
        TimeControl(1800),
        TimeControl(10, 1, 1, 3),
        TimeControl(0, 30, 1, 5),
        TimeControl(20, 10, 25, 1),
        TimeControl(600, 300, 25, 1),
        TimeControl(5, increment=0.5),
        TimeControl(300, increment=10),
    ],
)
@pytest.mark.parametrize("is_told", [False, True])
def test_a_600_move_game_with_lag_ends_inside_the_clock(control, is_told):
    clock, arbiter, used = Clock(control), Arbiter(control), 0
    for move in range(300):
        if is_told:
            clock.report("b", *arbiter.report())
        seconds = (
            INSTANT_MOVE + LAG + clock.allowance("b", max(361 - int(1.6 * move), 40), 361, LAG).most
        )
        arbiter.charge(seconds)
        clock.spend("b", seconds)
        used += seconds
    assert used > control.main / 2


@pytest.mark.parametrize(
    "control",
    [TimeControl(0, 30, 1, 5), TimeControl(0, 300, 10, 1), TimeControl(100, increment=30)],
)
def test_each_system_uses_a_fair_share_of_its_period_and_never_all(control):
    allowance = Clock(control).allowance("b", 200, 361, LAG)
    assert 15 < allowance.usual <= allowance.most < 30 + control.main / 10


def test_fischer_time_passed_off_as_canadian_is_not_spent_at_once():
    clock = Clock(TimeControl(1780, 20, 1, 1))
    clock.report("w", 824, 1)
    assert 20 < clock.allowance("w", 250, 361, LAG).usual < 40


def test_no_time_means_at_once_and_days_do_not_mean_hours():
    clock = Clock(TimeControl(5 * 86400))
    assert clock.allowance("b", 361, 361, LAG).most == LONGEST_MOVE
    clock.report("b", 0, 0)
    assert clock.allowance("b", 361, 361, LAG).most == 0
