import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from accounts.errors import Invalid
from organisms.triggers.times import checked_cron, checked_zone, midnight, next_time


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def times(cron, zone, after, count):
    found = [utc(after)]
    for _ in range(count):
        found.append(next_time(cron, zone, found[-1]))
    return [f"{due.astimezone(ZoneInfo(zone)):%d %H:%M %Z}" for due in found[1:]]


def test_a_time_that_the_clocks_skip_is_due_when_they_jump():
    assert times("30 2 * * *", "Europe/Berlin", "2027-03-27 00:00", 3) == [
        "27 02:30 CET",
        "28 03:00 CEST",
        "29 02:30 CEST",
    ]


def test_a_time_that_the_clocks_repeat_is_due_once():
    assert times("30 1 * * *", "America/New_York", "2027-11-07 00:00", 2) == ["07 01:30 EDT", "08 01:30 EST"]
    assert times("30 1 * * *", "America/New_York", "2027-11-07 06:10", 1) == ["08 01:30 EST"]


def test_an_hourly_schedule_keeps_its_pace_through_the_change():
    assert times("0 * * * *", "America/New_York", "2027-11-07 04:30", 3) == [
        "07 01:00 EDT",
        "07 01:00 EST",
        "07 02:00 EST",
    ]


def test_a_daily_schedule_is_due_on_every_day_of_a_year_once():
    rng = random.Random(8)
    for zone in ("Europe/London", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"):
        cron, due, days = f"{rng.randrange(60)} {rng.randrange(3)} * * *", utc("2027-01-01"), []
        for _ in range(366):
            due = next_time(cron, zone, due + timedelta(seconds=rng.randrange(7200)))
            days.append(due.astimezone(ZoneInfo(zone)).toordinal())
        assert days == list(range(days[0], days[0] + 366)), (zone, cron)


def test_a_day_begins_at_local_midnight_however_long_it_is():
    now = utc("2027-03-28 12:00")
    assert midnight("Europe/Berlin", now, 1) - midnight("Europe/Berlin", now) == timedelta(hours=23)


def test_what_people_type_is_understood():
    assert [checked_cron(text) for text in (" @Daily ", "0\t9  * * mon-fri\n")] == ["0 0 * * *", "0 9 * * mon-fri"]
    assert checked_zone(" america/new york") == "America/New_York"


@pytest.mark.parametrize("cron", ["", "* * * *", "* * * * * *", "61 * * * *", "0 0 31 2 *", "*/0 * * * *", "² * * * *"])
def test_a_broken_schedule_is_refused(cron):
    with pytest.raises(Invalid):
        checked_cron(cron)
