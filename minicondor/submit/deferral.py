"""The rule for jobs that are to start at a set time."""

from minicondor.classad import Expr, Stored
from minicondor.errors import UserError

from .draft import Draft

_CRON = {
    "cron_minute": "CronMinute",
    "cron_hour": "CronHour",
    "cron_day_of_month": "CronDayOfMonth",
    "cron_month": "CronMonth",
    "cron_day_of_week": "CronDayOfWeek",
}
_PREP_TIME = 300


def deferral(job: Draft) -> None:
    is_timed = False
    for command, attribute in {**_CRON, "deferral_time": "DeferralTime"}.items():
        read = Draft.text if command in _CRON else _seconds
        if (value := read(job, command, attribute)) is not None:
            job[attribute] = value
        if isinstance(value, str):
            from minicondor.jobs import cron

            if doubt := cron.doubt(attribute, value):
                job.warn(doubt)
        if value is not None or job.text(f"MY.{attribute}"):
            is_timed = True
    if is_timed:
        window = _seconds(job, "deferral_window", "cron_window", "DeferralWindow")
        prep = _seconds(job, "deferral_prep_time", "cron_prep_time", "DeferralPrepTime")
        job["DeferralWindow"] = 0 if window is None else window
        job["DeferralPrepTime"] = _PREP_TIME if prep is None else prep
        job["ScheddInterval"] = job.config.integer("SCHEDD_INTERVAL")


def _seconds(job: Draft, *names: str) -> Stored | None:
    expr = job.expr(*names)
    value = None if expr is None else expr.stored()
    if value is None or isinstance(value, Expr) or (type(value) is int and value >= 0):
        return value
    raise UserError("it must be a whole number of seconds, not below 0")
