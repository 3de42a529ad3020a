"""Builds the runtime once, and each kernel module once per SIMD level unless it says `# simd: baseline`."""

import copy
import gc
import json
import os
import re
import subprocess
import sysconfig
from itertools import chain
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# Contraction into FMAs would make the bits depend on the SIMD level. Without errno and traps, which no
# kernel reads, square roots and float selects vectorise.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing", "-fwrapv"]
OWN_FLAGS = os.environ.get("GRAPHOP_CFLAGS", "").split()  # Unlike CFLAGS, these come last and so win.
LEVELS: dict[str, list[str]] = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    LEVELS = {
        # Here it serves only CPUs from before AVX2, which is not worth -O3's time.
        "baseline": ["-O2", "-ftree-vectorize"],
        "avx2": ["-march=x86-64-v3"],
        "avx512": ["-march=x86-64-v4", "-mprefer-vector-width=512"],
    }
# For the compilers that know them.
TUNING = [
    "--param=inline-unit-growth=200",  # Or GCC stops inlining partway through a large module.
    "-funswitch-loops",  # These two are -O3's own, and most loops need them to vectorise.
    "-fvect-cost-model=dynamic",
    "--param=ggc-min-heapsize=524288",  # These four only save time in compiling.
    "-fno-gcse",
    "-fno-gcse-after-reload",
    "-fno-tree-partial-pre",
]
LEVEL_TUNING = {
    "baseline": ["-fpeel-loops"],  # So that loops over a fixed number of lanes keep them in registers.
    "avx2": ["-mmove-max=256", "-mstore-max=256"],  # Or GCC 12 moves a vector in halves, through the stack.
}
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True, "auto_pickle": False}
KERNEL_SOURCES = sorted(Path("pyx/kernels").glob("*/*.pyx"))


def has_levels(source: Path) -> bool:
    return "\n# simd: baseline\n" not in source.read_text()


def write_index(folder: Path) -> None:
    """Which module has each op, so that only the modules in use are imported."""
    index = {
        op: (source.stem, has_levels(source))
        for source in KERNEL_SOURCES
        for op in re.findall(r'"([A-Z]\w*)":', source.read_text().partition("\nKERNELS = ")[2])
    }
    Path(folder, "graphop/_kernels/index.json").write_text(json.dumps(index))


class BuildLevels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        if self.inplace:
            self.build_lib = "build/inplace"  # Kept between installs, so that only what changed is compiled.

    def build_extensions(self) -> None:
        self.accepted = set(filter(self.accepts, chain(TUNING, *LEVEL_TUNING.values())))
        super().build_extensions()
        write_index(Path(self.build_lib))

    def build_extension(self, ext: Extension) -> None:
        # The levels compile the same C file, so each needs its own folder for the object.
        builder = copy.copy(self)
        builder.build_temp = os.path.join(self.build_temp, ext.name)
        tuning = TUNING + LEVEL_TUNING.get(ext.name.split(".")[2], [])
        ext.extra_compile_args = [flag for flag in tuning if flag in self.accepted] + ext.extra_compile_args
        build_ext.build_extension(builder, ext)

    def accepts(self, flag: str) -> bool:
        command = [*self.compiler.compiler_so, flag, "-Werror", "-fsyntax-only", "-xc", os.devnull]
        return subprocess.run(command, capture_output=True).returncode == 0

    def copy_extensions_to_source(self) -> None:
        for level in LEVELS:
            Path("graphop/_kernels", level).mkdir(exist_ok=True)
        super().copy_extensions_to_source()
        write_index(Path())


def extensions() -> list[Extension]:
    import numpy

    def extension(name: str, source: str, flags: list[str]) -> Extension:
        return Extension(
            f"graphop._kernels.{name}",
            [source],
            include_dirs=[numpy.get_include()],
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"), ("SIMD_LEVELS", str(len(LEVELS)))],
            extra_compile_args=FLAGS + flags + OWN_FLAGS,
        )

    gc.set_threshold(1_000_000)  # Cython would spend a fifth of its time in the cycle collector.
    sources = [Path("pyx/runtime/runtime.pyx"), *KERNEL_SOURCES]
    runtime, *kernels = cythonize(
        [extension(source.stem, str(source), []) for source in sources],
        include_path=["pyx"],
        build_dir="build",
        nthreads=os.cpu_count(),
        compiler_directives=DIRECTIVES,
    )
    return [runtime] + [
        extension(f"{level}.{source.stem}", translated.sources[0], flags if has_levels(source) else [])
        for source, translated in zip(KERNEL_SOURCES, kernels, strict=True)
        for level, flags in LEVELS.items()
        if level == "baseline" or has_levels(source)
    ]


if __name__ == "__main__":  # Cython's worker processes may import this file.
    packages = [*find_packages(include=["graphop*"]), "graphop.specs", "graphop.abi"]
    setup(packages=packages, ext_modules=extensions(), cmdclass={"build_ext": BuildLevels})
