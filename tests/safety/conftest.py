import pytest

from graphop.base import limits
from graphop.runtime import settings


@pytest.fixture
def small_allocations():
    """A huge size is then refused at once, on any machine."""
    limit = limits.allocation_bytes
    settings.set_allocation_limit(2**24)
    yield
    settings.set_allocation_limit(limit)
