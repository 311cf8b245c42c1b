"""A class's policy for late work: reading it from what was typed, and saying it in words."""

import re
import unicodedata
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from grader.course.late import times
from grader.course.records import CourseDates, LatePolicy, Share
from grader.course.sheet import quoted
from grader.model.errors import GradeError
from grader.model.text import fold

_NUMBER = r"(\d{1,6}(?:\.\d*)?|\.\d+)"
_SHARE = rf"-?{_NUMBER} ?(%|percent|points?|pts?|p|marks?|)"
_RATE = re.compile(rf"{_SHARE} ?(?:off )?(?:/|per|an?|each) ?(d|days?|h|hrs?|hours?)(?: late)?")
_LENGTH = re.compile(rf"{_NUMBER} ?(minutes?|mins?|m|hours?|hrs?|h|days?|d)[ ,]*")
_SECONDS = {"m": times.MINUTE, "h": times.HOUR, "d": times.DAY}
_NOTHING = ("", "none")
_ANSWERS = {"yes": True, "no": False}
_MAX_GRACE = 366 * times.DAY


class Typed(Struct, frozen=True, kw_only=True):
    """The parts of a policy as a person writes them. None leaves a part as it is."""

    due: str | None = None
    late: str | None = None
    grace: str | None = None
    cap: str | None = None
    zone: str | None = None
    system_deducts: str | None = None


def changed(old: LatePolicy, typed: Typed, dates: CourseDates | None) -> LatePolicy:
    """The policy with the parts that were typed. Raises GradeError if one makes no sense."""
    new = old
    if typed.due is not None:
        new = replace(new, due="" if _plain(typed.due) in _NOTHING else times.read_date(typed.due))
    if typed.late is not None:
        new = _with_rate(new, typed.late)
    if typed.grace is not None:
        new = replace(new, grace=_read_grace(typed.grace))
    if typed.cap is not None:
        new = replace(new, cap=_read_cap(typed.cap))
    if typed.zone is not None:
        new = replace(new, zone=times.read_zone(typed.zone) if typed.zone.strip() else "")
    if typed.system_deducts is not None:
        new = replace(new, system_deducts=_ANSWERS.get(typed.system_deducts))
    if new.deducts and not (new.due or dates):
        raise GradeError('A deduction needs a due date, such as --due "2027-03-01 23:59".')
    # It is stored, so that the same folder gives the same grades on any computer.
    return replace(new, zone=new.zone or zone_of(dates))


def zone_of(dates: CourseDates | None) -> str:
    """The time zone of a class for which none was given."""
    if dates and dates.zone:
        with suppress(GradeError):
            return times.read_zone(dates.zone)
    return times.machine_zone()


def _plain(text: str) -> str:
    text = fold(unicodedata.normalize("NFKC", text))
    return re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", " ".join(text.split()))


def _with_rate(policy: LatePolicy, text: str) -> LatePolicy:
    plain = _plain(text)
    if not plain:
        return replace(policy, rate=None)
    if plain in ("none", "0"):
        return replace(policy, rate=Share(0))
    if re.fullmatch(_SHARE, plain):
        raise GradeError(
            f"{quoted(text)} does not say how often. Write it like 10%/day. To take it only once,"
            " also make it the cap."
        )
    plain = re.sub(r"daily|(/|per) ?24 ?(h|hours)$", "/day", plain).replace("hourly", "/hour")
    match = _RATE.fullmatch(plain)
    if not match:
        raise GradeError(
            f"{quoted(text)} is not a deduction for lateness. Write it like 10%/day, 2 points/hour"
            " or none."
        )
    rate = _share(match, text)
    return replace(policy, rate=rate, per="day" if match[3].startswith("d") else "hour")


def _read_cap(text: str) -> Share | None:
    if _plain(text) in _NOTHING:
        return None
    match = re.fullmatch(_SHARE, _plain(text))
    if not match:
        raise GradeError(f"{quoted(text)} is not a cap. Write it like 50% or 20 points.")
    return _share(match, text)


def _share(match: re.Match[str], text: str) -> Share:
    if not match[2]:
        raise GradeError(f"{quoted(text)} could mean {match[1]}% or {match[1]} points. Say which.")
    share = Share(float(match[1]), is_percent=match[2] in ("%", "percent"))
    if share.is_percent and share.amount > 100:
        raise GradeError(f"{quoted(text)} is more than 100%.")
    return share


def _read_grace(text: str) -> int:
    plain = _plain(text)
    if plain in (*_NOTHING, "0"):
        return 0
    seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in _LENGTH.findall(plain))
    if _LENGTH.sub("", plain) or seconds > _MAX_GRACE:
        raise GradeError(f"{quoted(text)} is not a grace period. Write it like 15min, 2h or 1d.")
    return round(seconds / times.MINUTE) * times.MINUTE


def as_typed(policy: LatePolicy) -> Typed:
    """The words from which `changed` makes this policy."""
    late = ""
    if policy.rate:
        late = f"{share_in_words(policy.rate)}/{policy.per}" if policy.deducts else "none"
    cap = share_in_words(policy.cap) if policy.cap else ""
    grace = times.duration(policy.grace)
    answer = {True: "yes", False: "no", None: ""}[policy.system_deducts]
    return Typed(
        due=policy.due, late=late, grace=grace, cap=cap, zone=policy.zone, system_deducts=answer
    )


def share_in_words(share: Share) -> str:
    return f"{share.amount:g}%" if share.is_percent else times.counted(share.amount, "point")


def rule_in_words(policy: LatePolicy) -> str:
    """Such as “10% of the maximum for each day begun, up to 50%”."""
    assert policy.rate
    words = share_in_words(policy.rate)
    if policy.rate.is_percent:
        words += " of the maximum"
    words += f" for each {policy.per} begun"
    if policy.grace:
        words += f" after {times.duration(policy.grace)} of grace"
    if policy.cap:
        words += f", up to {share_in_words(policy.cap)}"
    return words
