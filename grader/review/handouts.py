"""Handing answers out to markers, so that no two of them have the same one open."""

import threading
import time
from collections.abc import Collection

from msgspec import Struct

from grader.review.markers import Marker

# An open page says so twice a minute, and a hidden tab may do so only once.
HOLD_SECONDS = 100


class _Hold(Struct):
    name: str
    opened: str
    students: set[str]
    until: float


class Handouts:
    """Whose answers each marker has open. Take `lock` around a look and the `hold` that follows."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._holds: dict[tuple[str, str], _Hold] = {}
        """By the marker's id and the question."""

    def with_others(self, marker: Marker, check: str) -> dict[str, str]:
        """For each student whose answer a colleague has open, that colleague's name."""
        held: dict[str, str] = {}
        with self.lock:
            now = time.monotonic()
            for (id, question), hold in self._holds.items():
                if id != marker.id and question == check and hold.until > now:
                    held |= dict.fromkeys(hold.students, hold.name or "A colleague")
        return held

    def hold(self, marker: Marker, check: str, opened: str, alike: Collection[str]) -> None:
        """Keep a student's answer and those like it for the marker, in place of others to that
        question. Any that a colleague has open stay the colleague's."""
        with self.lock:
            students, before = {opened, *alike}, self._holds.get((marker.id, check))
            if before and before.opened == opened:
                students |= before.students  # The page may still show those.
            free = students - self.with_others(marker, check).keys()
            until = time.monotonic() + HOLD_SECONDS
            self._holds[marker.id, check] = _Hold(marker.name, opened, free, until)

    def renew(self, marker: Marker, check: str = "") -> bool:
        """Let the marker keep what they have of this question, or else of all. Returns whether
        they still had anything."""
        with self.lock:
            now, renewed = time.monotonic(), False
            for (id, question), hold in self._holds.items():
                if id == marker.id and check in ("", question) and hold.until > now:
                    hold.until, renewed = now + HOLD_SECONDS, True
        return renewed

    def release(self, marker: Marker) -> None:
        with self.lock:
            self._holds = {key: hold for key, hold in self._holds.items() if key[0] != marker.id}
