"""Describes the machine and the libraries: `python -m benchmarks.machine`."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from benchmarks.case import PEERS

PACKAGES = ["numpy", "torch", "jax", "tensorflow-cpu", "onnxruntime", "numba", "scipy", "scikit-learn"]
PACKAGES += ["fast-histogram"] + ["mkl_random"] * ("mkl" in PEERS)


def main() -> None:
    cpu = dict(re.findall(r"^(.+?)\t+: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    vectors = [flag for flag in ["avx2", "avx512f"] if flag in cpu.get("flags", "").split()]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    print(f"- Processor: {cpu.get('model name', platform.machine())}, {', '.join(vectors) or 'no AVX'}.")
    print(f"- {len(os.sched_getaffinity(0))} cores and {memory / 2**30:.0f} GiB of memory.")
    print(
        f"- Python {platform.python_version()}, {', '.join(f'{name} {metadata.version(name)}' for name in PACKAGES)}."
    )


if __name__ == "__main__":
    main()
