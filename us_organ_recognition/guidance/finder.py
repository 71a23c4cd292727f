"""The way to an organ, written as generators that yield an aim at each tick."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from us_organ_recognition.guidance.divergence import Contradiction, Divergence
from us_organ_recognition.guidance.geometry import across, cross, direction, length, placed
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.planning import Plan, plans
from us_organ_recognition.guidance.skin import Skin, Trunk
from us_organ_recognition.guidance.states import Goal, Outcome, Reason, State
from us_organ_recognition.guidance.steering import Aim, Error, error_to
from us_organ_recognition.guidance.survey import Section, Survey
from us_organ_recognition.guidance.view import View
from us_organ_recognition.guidance.windows import TRAITS, Traits, Window, windows_of
from us_organ_recognition.results import Array

T = TypeVar("T")
Steps = Generator[Aim, None, T]

_USUAL_DEPTH_MM = 70.0
_RECENT_SECONDS = 0.45
# Spots around a window, along its image plane and across it.
_SEARCH_MM = (
    (0, 0), (0, 28), (0, -28), (-32, -14), (-32, 22), (32, 22), (32, -22), (0, -52), (0, 52),
)  # fmt: skip
_PLANS_PER_TICK = 16
_FAN_MM, _FAN_LEAST_MM, _FAN_REACH_MM = 28.0, 12.0, 65.0
_PEEK_MM, _PEEK_IF_HIDDEN = 20.0, 0.25
_SHADOWED = 0.5  # contact below which a fan turns back
_TRIES = 9
_FADING = 0.98  # each try asks for a little less
_FLICKER = 0.75  # a view whose area dips below this share is not to be trusted
_MAX_HIDDEN = 0.7  # beside the area in view; more, and the centroid is a guess
_SHOWN_MM = 7.0  # the survey may move the centroid this far from what the picture itself shows
_CENTRING_SECONDS, _STEADY_SECONDS, _LOST_SECONDS = 3.0, 0.5, 3.0
_TRACKING = 0.4  # of the way to each new sighting
_LIFTED, _MEND_MM = 0.15, 1.5


class Finder:
    """One goal. Give it each view, and call `step` at each tick."""

    def __init__(
        self,
        goal: Goal,
        skin: Skin,
        limits: Limits,
        pose: Array,
        found: Mapping[str, Array],
        may_roam: bool = True,
        patience: float = 1.0,
    ) -> None:
        """`patience` stretches each step's time, for a person who follows hints."""
        self.state = State.CENTRING
        self.section: Section | None = None  # in the latest view
        self.place: Array | None = None  # of the organ, once arrived
        self._goal, self._skin, self._limits, self._patience = goal, skin, limits, patience
        self._traits = TRAITS.get(goal.organ, Traits())
        self._pose, self._first_x, self._now = pose, pose[:3, 0], 0.0
        self._recent: deque[tuple[float, Section | None]] = deque()
        self._divergence, self._is_diverging, self._is_tracking = Divergence(), False, False
        self._contradiction = Contradiction()
        self._aim, self._contact = self._here(), 1.0
        self._survey = Survey(self._aim.point, 2 * self._traits.radius)
        self._error = Error(np.zeros(3), np.zeros(3))
        self._may_roam = may_roam
        self._steps = self._find(found) if may_roam else self._centre_only()

    def see(self, view: View, now: float) -> None:
        section = self._survey.add(view)
        if self.state is not State.HOLDING:  # there, it is breathing that moves the organ
            self._is_diverging |= self._contradiction.is_evident(view.pose, section)
        elif section:
            section = replace(section, middle=(section.middle + 2 * section.shown_middle) / 3)
        self.section = section
        self._recent.append((now, section))
        self._contact = view.contact
        while now - self._recent[0][0] > _RECENT_SECONDS:
            self._recent.popleft()
        if section:
            self._sighted = placed(view.pose, section.middle)
        if section and self._is_tracking:
            self._is_diverging |= self._divergence.is_growing(view.pose, section.middle)
            self._aim = self._tracked(view)

    def step(self, pose: Array, now: float) -> Error | Outcome:
        self._pose, self._now = pose, now
        if self._is_diverging:
            detail = "the organ moves away as the probe nears it; is the image mirrored?"
            return Outcome(Reason.DIVERGING, detail)
        try:
            aim = next(self._steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        self._error = error_to(aim, pose, self._skin, self._limits, self._first_x)
        return self._error

    def _find(self, found: Mapping[str, Array]) -> Steps[Outcome]:
        was_seen = False
        for window in self._windows(found):
            self._enter(window)
            tries = 0
            for leg in self._search(window):
                if (yield from self._move(leg, 10, until_seen=True)):
                    if (yield from self._improve()):
                        return (yield from self._finish())
                    was_seen |= self._is_substantial()
                    self._survey.narrow(window.expected, self._traits.radius)
                    if (tries := tries + 1) == 2 or was_seen:
                        break
        if was_seen:
            return Outcome(Reason.NO_GOOD_VIEW, "it was seen, but no view showed enough of it")
        return Outcome(Reason.NOT_FOUND)

    def _windows(self, found: Mapping[str, Array]) -> Iterable[Window]:
        here = self._here()
        near_start = [Window(here.point, here.spot, here.along)]
        if not isinstance(self._skin, Trunk):
            return near_start
        return windows_of(self._goal.organ, self._skin, here.spot, found) or near_start

    def _enter(self, window: Window) -> None:
        self._survey = Survey(window.expected, self._traits.radius)
        self._recent.clear()

    def _search(self, window: Window) -> Iterator[Aim]:
        self.state = State.TRAVELLING
        yield Aim(window.spot, window.expected, window.along)
        inward = self._skin.inward(window.spot)
        along = direction(across(window.along, inward))
        side = cross(inward, along)
        for number, (a, b) in enumerate(_SEARCH_MM):
            shift = a * along + b * side
            for fan in (_FAN_MM, -_FAN_MM)[:: 1 if number % 2 else -1]:
                self.state = State.SEARCHING
                point = window.expected + 0.7 * shift + fan * side
                yield Aim(window.spot + shift, point, window.along)

    def _improve(self) -> Steps[bool]:
        """From a first sighting to a view that shows enough of the organ, centred."""
        yield from self._centre(1.5, 8.0)
        self._survey.narrow(self._sighted, self._traits.spread)
        if self._area() >= self._traits.ample_area and (yield from self._centre()):
            return self._area() >= self._traits.ample_area or (yield from self._try_views())
        return (yield from self._try_views())

    def _try_views(self) -> Steps[bool]:
        tried: list[Array] = []
        traits, largest = self._traits, 0.0
        for attempt in range(_TRIES):
            if attempt < traits.fans or (attempt - traits.fans) % 2:
                yield from self._fan()
            plan = yield from self._plan(tried)
            if not plan or (attempt > 1 and not self._is_substantial()):
                return False
            self.state = State.FANNING
            yield from self._move(plan.aim, 6)
            if attempt + 1 < traits.fans:
                continue
            tried.append(plan.aim.spot)
            if traits.fans > 1 or (
                self.section and self.section.hidden > _PEEK_IF_HIDDEN * self.section.area
            ):
                yield from self._peek(plan.aim)
            largest = max(_FADING * largest, ((yield from self._plan(())) or plan).largest)
            is_centred = yield from self._centre()
            enough = min(traits.share * largest, traits.ample_area)
            area, hidden = self._area(), self.section.hidden if self.section else 0
            if (
                is_centred
                and hidden < _MAX_HIDDEN * area
                and area + hidden >= max(enough, traits.least_area)
            ):
                return True
        return False

    def _plan(self, tried: Sequence[Array]) -> Steps[Plan | None]:
        """Spread over several ticks, lest it hold up a stop."""
        if (shape := self._survey.shape()) is None:
            return None
        found = []
        for plan in plans(self._survey, shape, self._pose, self._skin, self._limits, tried):
            found.append(plan)
            if len(found) % _PLANS_PER_TICK == 1:
                yield self._aim
        if not found:
            return None
        best = max(found, key=lambda plan: plan.worth)
        return replace(best, largest=max(plan.largest for plan in found))

    def _fan(self) -> Steps[None]:
        """Sweep the plane to each side, until the organ is gone or a rib is in the way."""
        self.state = State.FANNING
        start, side = self._aim, self._pose[:3, 1]
        for way in (side, -side):
            reach = _FAN_REACH_MM * way
            for aim in self._move(
                Aim(start.spot + 0.5 * reach, start.point + reach, start.along), 8
            ):
                normal = self._pose[:3, 1] * np.sign(way @ self._pose[:3, 1])
                is_past = (self._pose[:3, 3] - start.point) @ normal > _FAN_LEAST_MM
                area = max((s.area for _, s in list(self._recent)[-2:] if s), default=0)
                if is_past and (area < 0.25 * self._traits.least_area or self._contact < _SHADOWED):
                    break
                yield aim
        self._aim = self._here()

    def _peek(self, aim: Aim) -> Steps[None]:
        """Slide both ways within the plane. The shadows move, and show what they hid."""
        along = self._pose[:3, 0]
        for way in (along, -along, 0 * along):
            shift = _PEEK_MM * way
            yield from self._move(Aim(aim.spot + shift, aim.point + 0.7 * shift, aim.along), 5)

    def _centre(self, seconds: float = _CENTRING_SECONDS, tolerance: float = 0.0) -> Steps[bool]:
        """True once the organ stays on the centre line."""
        self.state, tolerance = State.CENTRING, tolerance or self._traits.tolerance
        if self.section:
            self._aim = replace(self._here(), point=self._sighted)
        self._divergence.reset()
        self._is_tracking, started = True, self._now
        while self._now - started < seconds * self._patience:
            yield self._aim
            if is_centred := self._now - started > _STEADY_SECONDS and self._offset() < tolerance:
                break
            if self._now - started > 2 * _STEADY_SECONDS and not self._area():
                break
        self._is_tracking = False
        shown = [section.shown_middle[0] for _, section in self._recent if section]
        return is_centred and bool(abs(np.mean(shown[-5:])) < tolerance + _SHOWN_MM)

    def _centre_only(self) -> Steps[Outcome]:
        if (yield from self._follow(until_centred=True)):
            return (yield from self._finish())
        return Outcome(Reason.NOT_FOUND, "without poses, the organ must be in view")

    def _finish(self) -> Steps[Outcome]:
        self.place = self._sighted
        if not self._goal.hold:
            return Outcome(Reason.ARRIVED)
        self.state = State.HOLDING
        yield from self._follow(until_centred=False)
        return Outcome(Reason.TARGET_LOST)

    def _follow(self, until_centred: bool) -> Steps[bool]:
        """Keep the organ on the centre line. False once it has been out of view for long."""
        self._is_tracking, seen_at = True, self._now
        while self._now - seen_at < _LOST_SECONDS * self._patience:
            if self._is_seen():
                seen_at = self._now
                if until_centred and self._offset() < self._traits.tolerance:
                    return True
            yield self._aim if self._area() else self._here()
        return False

    def _move(self, aim: Aim, within: float, until_seen: bool = False) -> Steps[bool]:
        """True if it ended because the organ came into view."""
        self._aim = aim
        distance = length(self._skin.way(self._pose[:3, 3], aim.spot))
        deadline = (
            self._now
            + (distance / self._limits.speed * 1.5 + 2 / self._limits.turn_rate) * self._patience
        )
        while self._now < deadline:
            yield aim
            if until_seen and self._error.is_within(25) and self._is_seen():
                return True
            if self._error.is_within(within):
                break
        return False

    def _tracked(self, view: View) -> Aim:
        """Rock toward the organ, and slide too as far as that leans the probe."""
        aim, x, here = self._aim, self._pose[:3, 0], self._pose[:3, 3]
        point = aim.point + _TRACKING * (self._sighted - aim.point)
        lean = direction(point - here) @ direction(across(x, self._skin.inward(here)))
        slide = 0.5 * (point - aim.point) @ x + 12 * np.sign(lean) * max(abs(lean) - 0.3, 0)
        if view.balance * lean < 0 and abs(view.balance) > _LIFTED:
            # The end that the probe leans toward has lifted. Sliding that way rocks it back.
            slide += _MEND_MM * np.sign(lean)
        spot = (aim.spot if self._may_roam else here) + slide * x
        is_near = length(self._skin.way(here, spot)) < 15
        return Aim(spot if is_near else aim.spot, point, aim.along)

    def _here(self) -> Aim:
        x, _, beam, position = self._pose[:3].T
        return Aim(position, position + _USUAL_DEPTH_MM * beam, x)

    def _area(self) -> float:
        return float(np.median([s.area if s else 0.0 for _, s in self._recent] or [0.0]))

    def _offset(self) -> float:
        """How far the organ has been from the centre line of late; infinite if it flickers."""
        latest = [section for _, section in self._recent if section]
        if len(latest) < len(self._recent) or not latest:
            return np.inf
        if min(section.area for section in latest) < _FLICKER * self._area():
            return np.inf
        return float(max(abs(section.middle[0]) for section in latest[-3:]))

    def _is_seen(self) -> bool:
        return (
            bool(self.section)
            and len(self._recent) > 2
            and self._area() > 0.3 * self._traits.least_area
        )

    def _is_substantial(self) -> bool:
        shape = self._survey.shape()
        return shape is not None and shape.volume > 0.3 * self._traits.least_area**1.5
