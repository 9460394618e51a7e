"""Settings for all tests of stacks."""

import pytest


@pytest.fixture(autouse=True)
def tcp_between_nodes(monkeypatch):
    """Simulated nodes have no adapter, and asking for TCP keeps the warning about that out of the output."""
    monkeypatch.setenv("VERBENA_TRANSPORTS", "shm,tcp")
