from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

import graphop
from graphop._kernels import runtime

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", SEEDED, max_examples=20)
settings.register_profile("thorough", SEEDED, max_examples=400)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def libraries():
    """The built-in ops at each SIMD level that this CPU runs."""
    return [graphop.Library(simd=level) for level in runtime.simd_levels()]


@pytest.fixture(scope="session")
def pygraphviz():
    """Its wheel needs GLib and X11 libraries, which a slim system lacks. Only that skips a test."""
    assert find_spec("pygraphviz"), "install the `test` extra"
    return pytest.importorskip("pygraphviz", exc_type=ImportError)


@pytest.fixture(autouse=True)
def restore_threads():
    count = graphop.get_num_threads()
    yield
    graphop.set_num_threads(count)
