"""A module that holds a library and its kernels, as a user's would. The kernels tell where they ran."""

import os
import signal
import tempfile
from pathlib import Path

import graphop

SPECS = """
op: Probe
doc: Gives x, its process and its thread count. It fails if x is negative.
inputs: {x: int32}
outputs: {y: "int64[3]"}
---
op: Mine
doc: Gives x. The first time that x is `at`, it kills the worker that it runs in.
inputs: {x: int64}
attrs:
  at: {type: int}
  flag: {type: string, doc: The file that it leaves behind.}
outputs: {y: int64}
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "probes.yaml").write_text(SPECS)
    library = graphop.Library(folder)


@library.kernel("Probe")
def probe(x):
    if x < 0:
        raise ZeroDivisionError("the kernel's own error")
    return [int(x), os.getpid(), graphop.get_num_threads()]


@library.kernel("Mine")
def mine(x, *, at, flag):
    if x == at and not Path(flag).exists():
        Path(flag).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return x
