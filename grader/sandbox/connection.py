"""One worker as the judge sees it: messages under a clock, from a process that is not trusted."""

import signal
import time
from contextlib import suppress

from grader.sandbox import wire
from grader.sandbox.processes import Process

TICK = 0.05
# Sleep is timed apart from CPU time. Waiting for a core is neither, and costs nothing.
SLEEP_ALLOWANCE = 8.0
# Sleep beyond this in each call adds up, or a hundred naps would use the other functions' time.
NAP = 0.5
HOARD_MIB = 200
GARBLED = "It wrote on the grader's own channel, so its results could not be read."


class Ended(Exception):
    """The worker is gone. The message tells the student how that came about."""

    def __init__(self, message: str, *, out_of_time: bool = False) -> None:
        super().__init__(message)
        self.out_of_time = out_of_time


class Budget:
    """What is left to a whole submission, across all of its workers."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.cpu = self.sleep = 0.0

    @property
    def spent(self) -> str | None:
        if max(self.cpu, self.sleep / 2) <= self.seconds:
            return None
        return f"The submission has used up its {self.seconds:g} s in all. Make it faster."


class Connection:
    def __init__(self, process: Process, budget: Budget) -> None:
        self._process, self._budget = process, budget
        self._channel = process.channel
        self._channel.settimeout(TICK)
        self._incoming = bytearray()
        self._outgoing = memoryview(b"")
        self._sampled_at = time.monotonic()
        self._cpu_so_far = self._sleep = 0.0
        self._status: int | None = None
        self.allow(0)

    def allow(self, seconds: float) -> None:
        """Start the clock for one call or statement."""
        self._seconds = seconds
        self._cpu, self._sleep = 0.0, max(0.0, self._sleep - NAP)

    def send(self, request: wire.Request) -> None:
        self._outgoing, self._sleep = memoryview(wire.frame(request)), 0.0

    def receive(self, limit: int) -> wire.Reply:
        while True:
            if time.monotonic() - self._sampled_at >= TICK:
                self._charge()
            try:
                if (reply := wire.take_reply(self._incoming, limit)) is not None:
                    return reply
            except ValueError:
                raise self.stop(GARBLED) from None
            self._exchange()

    def _exchange(self) -> None:
        try:
            if self._outgoing:
                self._outgoing = self._outgoing[self._channel.send(self._outgoing) :]
                return
            data = self._channel.recv(1 << 18)
        except TimeoutError:
            return
        except OSError:
            data = b""
        if not data:
            raise self._death()
        self._incoming += data

    def _charge(self) -> None:
        sample = self._process.sample()
        cpu = sample.cpu - self._cpu_so_far
        # One tick at most, however long it was: the judge may have been busy or suspended.
        sleep = max(0.0, TICK - cpu) * sample.waiting
        self._sampled_at, self._cpu_so_far = time.monotonic(), sample.cpu
        # After Ctrl-Z, the work of many calls shows up at once, and is not this call's alone.
        self._cpu += min(cpu, 10 * TICK)
        self._sleep += sleep
        self._budget.cpu += cpu
        self._budget.sleep += sleep
        if sample.excess or self._budget.spent:
            raise self.stop(sample.excess or self._budget.spent or "")
        if self._cpu > self._seconds:
            raise self._out_of_time(hoarding=sample.memory_mib > HOARD_MIB)
        if self._sleep > self._seconds + min(SLEEP_ALLOWANCE, 10 * self._seconds):
            raise self.stop(
                "It ran out of time while waiting. Remove any sleep, or loop that never ends.",
                out_of_time=True,
            )

    def _out_of_time(self, *, hoarding: bool = False) -> Ended:
        also = " It was running out of memory too." * hoarding
        message = f"It ran out of time ({self._seconds:g} s). Look for a loop that never ends."
        return self.stop(message + also, out_of_time=True)

    def _death(self) -> Ended:
        status = self.close()
        if status == wire.OUT_OF_TIME_STATUS:
            self._budget.cpu += self._seconds
            return self._out_of_time()
        if 0 <= status < 256:
            return Ended(f"It ended Python with exit status {status}. Return a result instead.")
        cause = f"status {status}"
        with suppress(ValueError):
            cause = signal.Signals(-status).name
        return Ended(
            f"It crashed Python ({cause}). Look for ctypes, very deep recursion or a huge array."
        )

    def stop(self, message: str, *, out_of_time: bool = False) -> Ended:
        self.close()
        return Ended(message, out_of_time=out_of_time)

    def close(self) -> int:
        if self._status is None:
            self._status = -1
            self._status = self._process.end()
        return self._status
