"""What the rest of the process does to graphop, and graphop to it: float modes, forks and idle memory."""

import platform
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="uses glibc's fenv_t and /proc")


def passes_in_new_process(code):
    imports = "import ctypes, gc, os, platform, threading, time\nimport numpy as np, graphop\nfrom graphop import ops\n"
    done = subprocess.run([sys.executable, "-c", imports + textwrap.dedent(code)], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()


def test_the_callers_float_mode_changes_no_result_and_is_kept():
    passes_in_new_process("""
        libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        word, flush = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}[platform.machine()]
        x = np.linspace(-100, -90, 10**6, dtype=np.float32)
        text = "{graph: g, inputs: {x: 'float32[n]'}, nodes: {y: Exp(x), z: float32(1.0e-40) * 2}, outputs: [y, z]}"

        def results():
            found = [ops.Exp()(x), ops.Mul()(np.float32(1), [1e-40] * 99), *graphop.loads(text)(x).values()]
            return [each.view(np.int32) for each in found]

        graphop.set_num_threads(3)
        libm.fegetenv(state)
        state[word] ^= flush
        libm.fesetenv(state)
        flushed = results()
        assert np.float32(1e-30) * np.float32(1e-10) == 0
        state[word] ^= flush
        libm.fesetenv(state)
        for first, later in zip(flushed, results(), strict=True):
            assert first.all() and (first == later).all()
    """)


def test_a_fork_waits_for_blas():
    passes_in_new_process("""
        a, is_over, has_begun = np.ones((600, 600), np.float32), threading.Event(), threading.Event()

        def multiply():
            while not is_over.is_set():
                assert ops.MatMul()(a, a).min() == 600
                has_begun.set()

        threading.Thread(target=multiply, daemon=True).start()
        for _ in range(4):
            has_begun.clear()
            has_begun.wait()
            if not (child := os.fork()):
                os._exit(int(ops.MatMul()(a[:99], a).min() != 600))
            assert os.waitpid(child, 0)[1] == 0
        is_over.set()
        os._exit(0)
    """)


def test_a_child_has_its_collector_and_no_held_lock():
    passes_in_new_process("""
        from graphop.base.forks import cached_property, collector_paused

        is_inside, parent = threading.Event(), os.getpid()

        class Plan:
            @cached_property
            def answer(self):
                with collector_paused():
                    is_inside.set()
                    time.sleep(600 * (os.getpid() == parent))
                return 42

        threading.Thread(target=lambda: Plan().answer, daemon=True).start()
        is_inside.wait()
        if not (child := os.fork()):
            os._exit(not (gc.isenabled() and Plan().answer == 42 and ops.Neg()(1) == -1))
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_freed_memory_goes_back_to_the_system():
    passes_in_new_process("""
        def resident_megabytes():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

        ops.Fill()([9], 1)
        before = resident_megabytes()
        for size in (6_000_000, 1_000_000):
            results = [ops.Fill()([size], 1) for _ in range(8)]
        assert resident_megabytes() > before + 30
        del results
        while resident_megabytes() > before + 8:
            time.sleep(0.1)
    """)
