"""Temporal values that Python's own classes cannot hold exactly.

Each keeps Cypher's text for the value. `str()` gives it, and as a parameter it goes back unchanged.
"""

from __future__ import annotations

import contextlib
import datetime
import enum
import operator
import zoneinfo
from collections.abc import Callable
from typing import Any


class Kind(enum.IntEnum):
    """The members of the C interface's gravel_kind that are passed as text."""

    DECIMAL = 4
    UUID = 7
    DATE = 8
    LOCAL_TIME = 9
    TIME = 10
    LOCAL_DATETIME = 11
    DATETIME = 12
    DURATION = 13


class Temporal:
    """A date or datetime outside the years 1 to 9999, and the base of the other exact classes."""

    _parts: tuple[Any, ...] = ()  # The arguments of `exact`. Arithmetic gives a value without them.

    def __str__(self) -> str:
        return str(self._parts[1]) if self._parts else super().__str__()

    def __repr__(self) -> str:
        return f"<gravel.{type(self).__name__} {self}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return (exact, self._parts) if self._parts else super().__reduce_ex__(protocol)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Temporal) and other._parts == self._parts

    def __hash__(self) -> int:
        return hash(self._parts)


class Duration(Temporal):
    """A duration with months, or one too long for a timedelta."""

    months = property(lambda self: self._parts[3][0])
    days = property(lambda self: self._parts[3][1])
    seconds = property(lambda self: self._parts[3][2])
    nanoseconds = property(lambda self: self._parts[3][3])


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def method(self: _Extended, other: object) -> Any:
        plain = super(Temporal, self)
        if plain.__eq__(other) is True:
            return compare(self.nanosecond, getattr(other, "nanosecond", 0))
        return getattr(plain, f"__{compare.__name__}__")(other)

    return method


class _Extended(Temporal):
    """Adds to one of Python's classes the nanoseconds past its microsecond."""

    @property
    def nanosecond(self) -> int:
        """From 0 to 999, as in pandas."""
        return int(self._parts[3][3] % 1000) if self._parts else 0

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __hash__(self) -> int:
        return super(Temporal, self).__hash__()


class DateTime(_Extended, datetime.datetime):
    """A datetime with nanoseconds, or in a zone that this Python does not know."""


class Time(_Extended, datetime.time):
    """A time with nanoseconds."""


class TimeDelta(_Extended, datetime.timedelta):
    """A duration with nanoseconds, or one such as PT36H, which to Cypher is not P1DT12H."""


def _in_zone(value: DateTime, zone: str) -> DateTime:
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError):
        for fold in (0, 1):
            zoned = value.replace(tzinfo=zoneinfo.ZoneInfo(zone), fold=fold)
            if zoned.utcoffset() == value.utcoffset():
                return zoned
    return value


def _nearest(
    kind: int,
    date: tuple[int, int, int],
    amounts: tuple[int, int, int, int],
    offset: int,
    zone: str | None,
) -> Temporal:
    months, days, seconds, nanoseconds = amounts
    if kind == Kind.DURATION:
        with contextlib.suppress(OverflowError):
            if months == 0:
                return TimeDelta(days, seconds, nanoseconds // 1000)
        return Duration()
    zoned = kind in (Kind.TIME, Kind.DATETIME)
    tzinfo = datetime.timezone(datetime.timedelta(seconds=offset)) if zoned else None
    clock = (seconds // 3600, seconds // 60 % 60, seconds % 60, nanoseconds // 1000, tzinfo)
    if kind in (Kind.LOCAL_TIME, Kind.TIME):
        return Time(*clock)
    if not datetime.MINYEAR <= date[0] <= datetime.MAXYEAR:
        return Temporal()
    value = DateTime.combine(datetime.date(*date), datetime.time(*clock))
    return _in_zone(value, zone) if zone else value


def exact(*parts: Any) -> object:
    """Called by the extension with a value's kind, text, date, amounts, offset and zone."""
    kind, _, *fields = parts
    value = _nearest(kind, *fields)
    value._parts = parts
    in_zone = isinstance(value, DateTime) and isinstance(value.tzinfo, zoneinfo.ZoneInfo)
    if isinstance(value, DateTime) and in_zone and value.nanosecond == 0:
        return datetime.datetime.combine(value.date(), value.timetz())
    return value
