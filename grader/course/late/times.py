"""Dates as people and course systems write them, and the instants that they stand for."""

import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from grader.course.sheet import quoted
from grader.model.errors import GradeError
from grader.model.text import fold, nearest

MINUTE, HOUR, DAY = 60, 3600, 86400
_YEARS = range(2000, 2100)
_MAX_LENGTH = 100
_TIME_OF_DAY = re.compile(r"\d[:h時] ?\d\d|\s\d\d?\.\d\d(?![.\d])|^\d{5}[.,]\d")
_NO_CITY = r"^(etc|us|canada|brazil|mexico|chile)/|/(west|north|south|act|nsw|lhi)$"
_EXAMPLE = "Write it like 2027-03-01 23:59."


def read_date(text: str) -> str:
    """A date that a person typed, in ISO's spelling. Without a time of day, it is 23:59.

    Raises GradeError if it is incomplete, or could be read in two ways.
    """
    if "midnight" in fold(text):
        raise GradeError(f"Midnight could be the start or the end of that day. {_EXAMPLE}")
    readings = _readings(text)
    if not readings:
        raise GradeError(f"{quoted(text)} is not a date with a day, month and year. {_EXAMPLE}")
    if len(readings) > 1:
        first, second = (f"{each.day} {each:%B %Y}" for each in readings[:2])
        raise GradeError(f"{quoted(text)} could be {first} or {second}. {_EXAMPLE}")
    return readings[0].isoformat(" ", "minutes")


def _readings(typed: str) -> list[datetime]:
    """Each date that the text could mean."""
    text = unicodedata.normalize("NFKC", typed).strip(" '\"").upper()
    if len(text) > _MAX_LENGTH:
        return []
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # as a spreadsheet stores a date
        minutes = round(float(text.replace(",", ".")) * DAY) // MINUTE
        stored = datetime(1899, 12, 30) + timedelta(minutes=minutes)
        text = f"{stored:%Y-%m-%d}" if text.isdecimal() else str(stored)
    # The library takes UTC+1 for an hour behind UTC, and 23.59 for a number.
    text = re.sub(r"(UTC|GMT) ?(?=[+-])", "", text)
    text = re.sub(r"(?<=\s)(\d\d?)\.(\d\d)(?=( ?[AP]M)?$)", r"\1:\2", text)
    text = re.sub(r"(?<=\s)24:00(:00)?$", "23:59", text)
    orders = [{"dayfirst": False}, {"dayfirst": True}]
    if re.search(r"\d{4}[-/.] ?\d\d?[-/.]|\d{8}", text):
        orders = [{"yearfirst": True}]
    elif re.match(r"\d\d-\d\d-\d\d\b", text):
        orders.append({"yearfirst": True})
    found = {_parsed(text, order) for order in orders}
    return sorted(each for each in found if each and each.year in _YEARS)


def _parsed(text: str, order: dict[str, bool]) -> datetime | None:
    from dateutil import parser

    def parse(default: datetime) -> datetime:
        options: dict[str, Any] = {"default": default, "tzinfos": _offset, **order}
        found: datetime = parser.parse(text, **options)
        return found

    try:
        # What the text leaves out is taken from the default, and so differs between these.
        one, other = parse(datetime(2000, 1, 1, 0, 0)), parse(datetime(2004, 3, 2, 1, 0))
    except (ValueError, OverflowError):
        return None
    if one.date() != other.date():
        return None
    return one if one == other else one.replace(hour=23, minute=59)


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:  # CST is in Chicago, Havana and Shanghai
        raise GradeError(f"`{name}` is not a time zone that is certain. Leave it out of the date.")
    if seconds and abs(seconds) >= DAY:
        raise ValueError(seconds)
    return seconds


@lru_cache(maxsize=100_000)
def read_shown(text: str) -> str:
    """A date in a course system's file, in any language, in ISO's spelling. Empty if unsure."""
    # A spreadsheet may have dropped the time of day.
    if len(text) > _MAX_LENGTH or not _TIME_OF_DAY.search(text):
        return ""
    with suppress(ValueError):
        return datetime.fromisoformat(text).isoformat(" ", "minutes")
    with suppress(GradeError):
        return read_date(text)
    if re.search(r"\d[-/.]\d\d?[-/.]\d", text):  # its order is unknown
        return ""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = _translator().get_date_data(text).date_obj
    # The library makes its best guess, so the numbers are checked.
    numbers = {int(number) for number in re.findall(r"\d+", text)}
    if found and found.year in _YEARS and {found.year, found.day, found.minute} <= numbers:
        return str(found.replace(tzinfo=None).isoformat(" ", "minutes"))
    return ""


@cache
def _translator() -> Any:
    from dateparser.date import DateDataParser

    return DateDataParser(settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})


def read_zone(text: str) -> str:
    """The name of a time zone, as the time zone database spells it."""
    zones = {fold(name): name for name in available_timezones() if "/" in name or name == "UTC"}
    wanted = fold(text).replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    # The database's old names, such as Australia/West and Canada/Pacific, make misleading hints.
    places = [name for name in sorted(zones, reverse=True) if not re.search(_NO_CITY, name)]
    cities = {name.rpartition("/")[2]: zones[name] for name in places}
    city = nearest(wanted.rpartition("/")[2], cities, cutoff=0.8)
    hint = f"Did you mean {cities[city]}?" if city else "Give one such as America/New_York."
    raise GradeError(f"{quoted(text)} is not the name of a time zone. {hint}")


def machine_zone() -> str:
    """The name of this computer's time zone."""
    from tzlocal import get_localzone_name

    try:
        return ZoneInfo(get_localzone_name() or "UTC").key.replace("Etc/UTC", "UTC")
    except (LookupError, ValueError):
        raise GradeError("This computer's time zone is unknown. Give --time-zone.") from None


def instant(date: str, zone: str, *, is_deadline: bool = False) -> float:
    """Seconds since 1970, for a date in ISO's spelling. On the night when clocks go back, an hour
    comes twice, and the student gets the better reading."""
    read = datetime.fromisoformat(date)
    if read.tzinfo:
        return read.timestamp()
    both = [read.replace(tzinfo=ZoneInfo(zone), fold=turn).timestamp() for turn in (0, 1)]
    return max(both) if is_deadline else min(both)


def on_the_clock(seconds: float, zone: str) -> datetime:
    """What a clock in the zone shows at that instant."""
    return datetime.fromtimestamp(seconds, ZoneInfo(zone)).replace(tzinfo=None)


def shown(seconds: float, zone: str) -> str:
    """An instant in words that nobody can read in two ways."""
    clock = on_the_clock(seconds, zone)
    return f"{clock:%a} {clock.day} {clock:%b %Y, %H:%M}"


def duration(seconds: float) -> str:
    """A length of time, such as “1 day 3 hours”."""
    parts = []
    for name, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        count, seconds = divmod(int(seconds), length)
        if count:
            parts.append(counted(count, name))
    return " ".join(parts)


def counted(count: float, noun: str) -> str:
    return f"{count:g} {noun}{'' if count == 1 else 's'}"
