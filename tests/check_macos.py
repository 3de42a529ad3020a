"""Compiles and links the runtime and some kernel modules for macOS on arm64. Nothing is run.

It uses this Python's headers with macOS's C library, so it finds the calls that only Linux or x86 has.
"""

import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

from setup import FLAGS, KERNEL_SOURCES

MODULES = sys.argv[1:] or ["runtime", "arithmetic", "matmul", "uniform"]
SOURCES = {
    source.stem: "build" / source.with_suffix(".c") for source in [Path("pyx/runtime/runtime.pyx"), *KERNEL_SOURCES]
}
CC = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-macos"]
INCLUDES = [
    f"-I{sysconfig.get_path('include')}",
    f"-I{np.get_include()}",
    "-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION",
]

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "endian.h").write_text("#include <machine/endian.h>\n")  # NumPy's headers were configured for Linux.
    INCLUDES.append(f"-I{folder}")
    for name in MODULES:
        compiled, linked = Path(folder, f"{name}.o"), Path(folder, f"{name}.so")
        subprocess.run([*CC, *FLAGS, *INCLUDES, "-DSIMD_LEVELS=1", "-c", SOURCES[name], "-o", compiled], check=True)
        # An extension leaves its symbols to be found on import, which would also hide a call that macOS lacks.
        strict = subprocess.run([*CC, "-shared", compiled, "-o", linked], capture_output=True, text=True)
        undefined = set(re.findall(r"undefined symbol: _(\w+)", strict.stderr))
        assert undefined, f"Python's own symbols should be undefined: {strict.stderr}"
        missing = sorted(symbol for symbol in undefined if not symbol.lstrip("_").startswith("Py"))
        assert not missing, f"{name} calls {missing}, which macOS lacks"
        subprocess.run([*CC, "-shared", "-undefined", "dynamic_lookup", compiled, "-o", linked], check=True)
        print(f"{name}: compiles and links for macOS on arm64")
