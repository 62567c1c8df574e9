"""HTCondor's default timers are those of the htcondor-23 profile."""

import pytest

DEFAULTS = {
    "NEGOTIATOR_INTERVAL": 60,
    "NEGOTIATOR_MIN_INTERVAL": 5,
    "SCHEDD_MIN_INTERVAL": 5,
    "PERIODIC_EXPR_INTERVAL": 60,
    "UPDATE_INTERVAL": 300,
    "POLLING_INTERVAL": 5,
    "CLAIM_WORKLIFE": 1200,
    "PRIORITY_HALFLIFE": 86400,
    "UNUSED_CLAIM_TIMEOUT": 600,
    "DEFAULT_PRIO_FACTOR": 1000,
}


@pytest.mark.minicondor(profile="htcondor-23")
def test_default_timers(pool):
    values = pool.run(["condor_config_val", *DEFAULTS]).stdout.split()
    assert dict(zip(DEFAULTS, map(float, values), strict=True)) == DEFAULTS
