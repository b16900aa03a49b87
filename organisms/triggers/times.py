"""When a schedule is due, and when a day begins."""

from datetime import UTC, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from accounts.errors import Invalid

ALIASES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
ALIASES |= {"@midnight": "0 0 * * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *"}
FORM = "Give five fields (minute, hour, day, month, weekday), such as 0 9 * * MON-FRI."


@cache
def zones() -> dict[str, str]:
    """By their names in lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def checked_zone(name: str) -> str:
    if not (known := zones().get(name.strip().lower().replace(" ", "_"))):
        raise Invalid.field("time_zone", "Give a name such as UTC, Europe/Berlin or America/New_York.")
    return known


def checked_cron(given: str) -> str:
    fields = ALIASES.get(given.strip().lower(), given).split()
    if len(fields) != 5:
        raise Invalid.field("cron", FORM)
    try:
        if next_time(cron := " ".join(fields), "UTC", datetime.now(UTC)) is None:
            raise Invalid.field("cron", "No date fits this schedule.")
    except (CronSimError, ValueError) as error:
        raise Invalid.field("cron", f"{error}. {FORM}") from None
    return cron


def next_time(cron: str, zone: str, after: datetime) -> datetime | None:
    """A fixed time that the clocks skip is due when they jump, and one that they repeat is due the first time."""
    times = (due.astimezone(UTC) for due in CronSim(cron, after.astimezone(ZoneInfo(zone))))
    return next((due for due in times if due > after), None)


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()


def midnight(zone: str, now: datetime, days_on: int = 0) -> datetime:
    today = now.astimezone(ZoneInfo(zone)).date()
    return datetime.combine(today + timedelta(days=days_on), time(), ZoneInfo(zone)).astimezone(UTC)
