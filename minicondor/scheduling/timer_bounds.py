"""The longest that the daemons' timers can keep a job waiting, in seconds."""

from .policy import NegotiatorPolicy, ScheddPolicy


def until_count(schedd: ScheddPolicy) -> float:
    """From a change in the queue until the schedd counts its jobs."""
    return schedd.min_interval


def until_start(schedd: ScheddPolicy, negotiator: NegotiatorPolicy) -> float:
    """Until a job or a gang starts, if there are slots for it.

    It allows for a change that only the periodic count finds, for a cycle that comes too early to
    see the job, for a gang's two passes (one to ask for slots, and one to start on them), and for
    the start itself.
    """
    count = schedd.interval + until_count(schedd)
    cycle = negotiator.interval + negotiator.earliest_cycle(began=0, ended=0)
    passes = 2 * schedd.pass_delay + schedd.exit_delay
    return count + 2 * cycle + passes + schedd.start_delay + schedd.gang_start_delay
