"""What guidance is asked, what it is doing, and how it ends."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class Goal:
    organ: str
    hold: bool = False  # follow the organ after arriving, until told to stop
    timeout: float = DEFAULT_TIMEOUT  # seconds in which to arrive


class State(str, Enum):
    IDLE = "idle"
    WAITING = "waiting"
    TRAVELLING = "travelling"
    SEARCHING = "searching"
    CENTRING = "centring"
    FANNING = "fanning"
    HOLDING = "holding"
    MANUAL = "manual"


class Reason(str, Enum):
    ARRIVED = "arrived"
    NOT_FOUND = "not_found"
    NO_GOOD_VIEW = "no_good_view"
    TARGET_LOST = "target_lost"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"
    PREEMPTED = "preempted"
    STOPPED = "stopped"
    TAKEN_OVER = "taken_over"
    RELEASED = "released"
    INPUT_LOST = "input_lost"
    FROZEN = "frozen"
    NO_CONTACT = "no_contact"
    BAD_INPUT = "bad_input"
    EXCESS_FORCE = "excess_force"
    DIVERGING = "diverging"
    STALLED = "stalled"
    OUT_OF_BOUNDS = "out_of_bounds"
    NOT_READY = "not_ready"
    DEACTIVATED = "deactivated"


@dataclass(frozen=True)
class Outcome:
    """Why motion ended, or why it may not start."""

    reason: Reason
    detail: str = ""
    has_arrived: bool = False  # also if a hold then ended for another reason
