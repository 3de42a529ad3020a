"""A user's kernel, built against the shipped interface, runs as a built-in does."""

import ctypes
import dataclasses
import hashlib
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from graph_text import build, run_error

import graphop
from graphop._kernels import find_kernel

SPEC = """
op: Polynomial
inputs: {x: "float64[*dims]"}
attrs: {terms: "list[float]", scale: {type: float, default: 0.5}}
outputs: {y: "float64[*dims]"}
raises: {negative: "{where} is {found}"}
traits: {elementwise: true}
"""
SOURCE = """
from libc.stdint cimport int64_t
from abi.kernel cimport ALL_AXES, Attr, Call, fail, find_attr, producer, real_attr

cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const double* x = <double*>call.inputs[0].data + start
    cdef const Attr* terms = find_attr(call, "terms")
    cdef double total
    cdef int64_t i, k
    for i in range(count):
        total = 0
        for k in range(terms.count):
            total = total * x[i] + terms.reals[k]
        (<double*>out)[i] = total * real_attr(call, "scale", 0)
        if x[i] < 0:
            fail(call, "negative", 0, start + i, ALL_AXES)
    return out

KERNELS = {"Polynomial": producer(NULL, fill)}
"""
SETUP = """
import graphop, setuptools, Cython.Build
modules = Cython.Build.cythonize("polynomial.pyx", include_path=[graphop.get_include()])
setuptools.setup(packages=[], ext_modules=modules)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("polynomial")
    for name, text in {"Polynomial.yaml": SPEC, "polynomial.pyx": SOURCE, "setup.py": SETUP}.items():
        (folder / name).write_text(text)
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env=os.environ | {"CFLAGS": "-O0"}, check=True)
    return folder


@pytest.fixture
def kernel(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    return __import__("polynomial").KERNELS["Polynomial"]


def test_it_joins_a_region_and_names_its_faults(folder, kernel):
    library = graphop.Library(folder)
    library.kernel("Polynomial")(kernel)
    graph = build("x: float64[n]", "a: x + 1\nb: Polynomial(a, terms=[2, 0.25])\ny: -b", library=library)
    x = np.arange(50_000.0)
    profile = pickle.loads(pickle.dumps(graph)).profile({"x": x})
    assert [(region.nodes, region.has_run) for region in profile.regions] == [(["a", "b", "y"], True)]
    np.testing.assert_array_equal(profile.results["y"], -(2 * (x + 1) + 0.25) / 2)
    x[40_000] = -3
    assert "x[40000] is -2.0" in str(run_error(graph, x=x))


def test_one_for_another_interface_or_spec_is_refused(folder, kernel):
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    older = new_capsule(("PyCapsule_New", ctypes.pythonapi))(1, b"graphop.Kernel.0", None)
    for change, code in [({"functions": older}, "kernel_version"), ({"streamed": ("z",)}, "kernel_signature")]:
        with pytest.raises(graphop.SpecError) as caught:
            graphop.Library(folder).kernel("Polynomial")(dataclasses.replace(kernel, **change))
        assert caught.value.code == code


def test_a_change_to_the_interface_raises_its_version():
    """If this fails, raise the number in KERNEL_CAPSULE, and pin the new digest."""
    text = Path(graphop.get_include(), "abi/kernel.pxd").read_text()
    declarations = re.sub(r"#.*|\s", "", text[text.index("cdef enum:") : text.index("cdef inline")])
    version = re.search(r'"graphop\.Kernel\.(\d+)"', text)[1]
    assert (version, hashlib.sha256(declarations.encode()).hexdigest()[:12]) == ("2", "8125da87605b")


def test_the_built_in_kernels_name_their_specs_ports():
    specs = graphop.Library().specs
    kernels = {name: kernel for name in specs if (kernel := find_kernel(name, graphop.simd_level()))}
    check = graphop.runtime.compiled_kernels.check_compiled
    assert [str(finding) for name, kernel in kernels.items() for finding in check(specs[name], kernel)] == []
