"""Checking the times in Moodle's worksheet against its own words and the download's files.

The worksheet has only each student's newest time, and is downloaded apart from their files. The
two are in time zones that neither names, so the class itself shows how far apart those are.
"""

import re
from statistics import median_low

from grader.course.late import times
from grader.course.records import HandIn
from grader.course.roster import Roster

# A file is dated when it is uploaded, and the submission when it is saved.
_TOLERANCE = 15 * times.MINUTE
# The seconds in each of Moodle's units, and in the next smaller one.
_UNITS = {"day": (86400, 3600), "hour": (3600, 60), "min": (60, 1), "sec": (1, 1)}


def stated_lateness(words: str, expected: float) -> tuple[int, int] | None:
    """The least and the most seconds that words such as `2 days 17 hours late` can mean.

    Moodle names the largest unit and the next one, and drops the rest. In another language than
    English, the units are taken to be those that come nearest to `expected`.
    """
    numbers = [int(number) for number in re.findall(r"\d{1,3}", words)]
    if len(numbers) not in (1, 2) or "year" in words:
        return None
    first, second = [*numbers, 0][:2]
    named = [unit for unit in _UNITS if re.match(rf"\d+ {unit}s? .*late", words)]
    readings = []
    for unit in named or _UNITS:
        large, small = _UNITS[unit]
        if unit != "sec" or not second:
            least = first * large + second * small
            readings.append((least, least + small))
    return min(readings, key=lambda reading: abs(reading[0] - expected), default=None)


def may_be_one_time(clock: str, other: str) -> bool:
    """Whether two worksheets could show the same instant, each in the zone of its reader."""
    if clock == other:
        return True
    dates = [times.read_shown(each) for each in (clock, other)]
    if not all(dates):
        return False
    apart = abs(times.instant(dates[0], "UTC") - times.instant(dates[1], "UTC"))
    return apart <= 26 * times.HOUR and apart % (15 * times.MINUTE) == 0


def clock_offset(roster: Roster, zone: str) -> float | None:
    """What to add to the date of a student's files to get their time in the worksheet. None unless
    it is the same for most of the class."""
    book, pairs = roster.book, []
    for account in roster.handed_in.values():
        handin = account.newest
        if book and handin and handin.first_modified and book.is_from_download(handin):
            date = times.read_shown(handin.clock)
            if date:
                pairs.append((handin.first_modified, times.instant(date, zone)))
    if not pairs:
        return None
    offset = median_low(clock - files for files, clock in pairs)
    agreeing = [files for files, clock in pairs if abs(clock - files - offset) <= _TOLERANCE]
    # Files that all have one date got it when they were packed or unpacked.
    if 2 * len(agreeing) <= len(pairs) or max(agreeing) - min(agreeing) < times.HOUR:
        return None
    return offset


def fits(handin: HandIn, clock: str, offset: float | None, zone: str) -> bool | None:
    """Whether the files were uploaded at this time of the worksheet. None if nothing tells."""
    date = times.read_shown(clock)
    if offset is None or not (date and handin.first_modified):
        return None
    return abs(times.instant(date, zone) - handin.first_modified - offset) <= _TOLERANCE
