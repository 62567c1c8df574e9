import pytest
from behaviour.stage import Stage


@pytest.fixture
def pool(sync_live_pool):
    return sync_live_pool


@pytest.fixture
def stage(pool, tmp_path, request):
    stage = Stage(pool, tmp_path, real=request.config.getoption("htcondor"))
    # A slot that the collector has yet to hear of would change what a gang can have.
    stage.until(lambda: len(pool.slots()) == stage.slots("TotalSlots")[0] if pool.slots() else None)
    return stage
