"""The stops and bounds, on a simulated clock. test/ros/test_safety.py has them over DDS."""

from dataclasses import replace

import numpy as np
import pytest
from guided import CELL, TRUNK, Bench, on_trunk
from hypothesis import given, settings
from hypothesis import strategies as st

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.geometry import length
from us_organ_recognition.guidance.guide import TICK_SECONDS, ZERO_TICKS
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.states import Goal, Outcome, Reason, State
from us_organ_recognition.results import Contact, InputError, Status

SLIDE = np.array([20.0, 0, 0, 0, 0, 0])


def moving(bench=None):
    bench = bench or Bench()
    bench.guide.start(Goal("spleen"), bench.now)
    assert bench.run(0.5)[-1].any()
    return bench


def seconds_to_zeros(twists):
    """Checks that the zeros are followed by silence."""
    first = next(n for n, twist in enumerate(twists) if not twist.any())
    assert not np.any(twists[first : first + ZERO_TICKS])
    assert all(twist is None for twist in twists[first + ZERO_TICKS :])
    return (first + 1) * TICK_SECONDS


def in_air(bench, score=0.0):
    contact = Contact(score, 0, np.zeros((1, 32)))
    return replace(bench.analysis, status=Status.NO_CONTACT, contact=contact)


def test_nothing_is_sent_without_a_goal_or_without_the_heartbeat():
    bench = Bench()
    assert bench.run(1) == [None] * 50
    bench.silent.add("enable")
    bench.run(0.3)
    bench.guide.start(Goal("liver"), bench.now)
    assert bench.run(11) == [None] * 550 and bench.guide.outcome.reason is Reason.RELEASED


@pytest.mark.parametrize("name", ["result", "pose", "enable", "wrench"])
def test_a_silent_input_stops_within_200_ms_and_for_good(name):
    bench = Bench()
    bench.force = 3.0
    moving(bench).silent.add(name)
    assert seconds_to_zeros(bench.run(1)) < 0.2
    bench.silent.clear()
    assert bench.run(1) == [None] * 50
    assert bench.guide.outcome.reason is (
        Reason.RELEASED if name == "enable" else Reason.INPUT_LOST
    )


FAULTS = {
    Reason.FROZEN: lambda b: {"analysis": replace(b.analysis, status=Status.FROZEN)},
    Reason.NO_CONTACT: lambda b: {"analysis": in_air(b)},
    Reason.EXCESS_FORCE: lambda b: {"force": 15.5},
    Reason.BAD_INPUT: lambda b: {"pose": b.pose * np.nan},
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_fault_stops_at_once(reason):
    bench = moving()
    vars(bench).update(FAULTS[reason](bench))
    assert seconds_to_zeros(bench.run(0.5)) == TICK_SECONDS
    assert bench.guide.outcome.reason is reason


def test_a_result_that_is_not_finite_stops_at_once():
    bench = moving()
    bench.analysis = replace(bench.analysis, fan=replace(bench.analysis.fan, x=np.inf))
    assert seconds_to_zeros(bench.run(0.5)) == TICK_SECONDS


def test_poor_contact_is_borne_only_briefly():
    bench = moving()
    bench.analysis = in_air(bench, 0.2)
    assert 1 < seconds_to_zeros(bench.run(3)) < 1.6


def test_an_arm_that_does_not_follow_ends_the_goal():
    bench = moving()
    bench.follows = False
    assert seconds_to_zeros(bench.run(3)) < 1.1 and bench.guide.outcome.reason is Reason.STALLED


def test_a_pose_that_jumps_ends_the_goal():
    bench = moving()
    bench.pose = on_trunk(1.0, -100)
    bench.run(0.1)
    assert bench.guide.outcome == Outcome(Reason.BAD_INPUT, "the pose jumped")


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (replace(CELL, orientation="unset"), "orientation is not set"),
        (replace(CELL, orientation="rotated"), "orientation:=rotated"),
        (replace(CELL, pose_frame="world"), "poses are in 'base'"),
        (replace(CELL, controller_holds_contact=False), "no force on wrench"),
        (replace(CELL, trunk=replace(TRUNK, length=200)), "outside the workspace"),
    ],
)
def test_a_goal_is_refused_with_the_cause(cell, words):
    bench = Bench(cell)
    with pytest.raises(InputError, match=words):
        bench.guide.start(Goal("liver"), bench.now)
    assert bench.run(0.2) == [None] * 10


def test_taring_needs_a_lifted_probe_and_takes_out_the_bias():
    bench = Bench(replace(CELL, controller_holds_contact=False))
    bench.force, touching, inputs = 30.0, bench.analysis, bench.guide.inputs
    bench.run(0.6)
    assert "not tared" in bench.guide.blockers(bench.now)[0]
    with pytest.raises(InputError, match="lift the probe"):
        inputs.tare(bench.now)
    bench.analysis = in_air(bench)
    bench.run(0.1)
    inputs.tare(bench.now)
    bench.force, bench.analysis = 35.0, touching
    bench.run(0.1)
    assert inputs.force == pytest.approx(5) and not bench.guide.blockers(bench.now)


def test_advice_is_words_and_never_a_twist():
    bench = Bench(advisory=True)
    bench.silent.add("enable")
    bench.guide.start(Goal("liver"), bench.now)
    assert bench.run(1) == [None] * 50 and bench.guide.advice.hint == "slide toward the head"
    bench.guide.stop(Outcome(Reason.STOPPED))
    bench.guide.operate(SLIDE, bench.now)
    assert bench.run(0.2) == [None] * 10


def test_an_operator_takes_over_and_must_let_go_after_a_stop():
    bench, ends = Bench(), []
    bench.guide._on_end = ends.append

    def steer(twist, ticks):
        for _ in range(ticks):
            bench.guide.operate(twist, bench.now)
            sent = bench.tick()
        return sent

    moving(bench)
    assert steer(SLIDE, 30) == pytest.approx(SLIDE)
    assert [end.reason for end in ends] == [Reason.TAKEN_OVER] and bench.guide.state is State.MANUAL
    bench.guide.stop(Outcome(Reason.STOPPED))
    assert steer(SLIDE, 20) is None
    assert "an operator is steering" in bench.guide.refusal(Goal("liver"), bench.now)
    steer(0 * SLIDE, 1)
    assert not bench.guide.blockers(bench.now)
    assert steer(SLIDE, 5).any()
    assert seconds_to_zeros(bench.run(1)) < 0.2  # the link breaks
    assert steer(SLIDE, 20) is None
    bench.guide.hold(False, bench.now)
    assert steer(SLIDE, 5).any()


def test_a_misspelt_organ_is_refused():
    bench = Bench()
    assert "must be among" in bench.guide.refusal(Goal("kidny"), bench.now)


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(*[st.floats(-300, 300)] * 3, *[st.floats(-3, 3)] * 3), min_size=3, max_size=3
    )
)
def test_whatever_an_operator_asks_stays_within_the_bounds(wishes):
    bench, limits, last = Bench(), Limits(), np.zeros(6)
    for wish in np.repeat(wishes, 150, axis=0):
        bench.guide.operate(wish, bench.now)
        twist = bench.tick()
        if twist is None or not twist.any():
            last = np.zeros(6)
            continue
        assert twist[2] == 0
        for part, most in ((slice(3), limits.speed), (slice(3, 6), limits.turn_rate)):
            assert length(twist[part]) <= most * 1.0001
            assert length((twist - last)[part]) <= most * 4 * TICK_SECONDS * 1.0001
        assert limits.margins(bench.pose, TRUNK).min() > -4
        last = twist


def test_without_poses_the_probe_waits_for_an_organ_in_view():
    bench = Bench(Cell(orientation="normal", controller_holds_contact=True))
    bench.silent.add("pose")
    bench.run(0.3)
    bench.guide.start(Goal("kidney"), bench.now)
    assert not np.any([twist for twist in bench.run(4) if twist is not None])
    assert bench.guide.outcome.reason is Reason.NOT_FOUND
