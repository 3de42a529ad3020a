"""`graphop conform`."""

from pathlib import Path

import pytest

SPEC = "op: Cube\ninputs:\n  x: float32[n]\noutputs:\n  y: float32[n]\nbody:\n  y: x * x * x\n"


@pytest.fixture
def conform(cli, write):
    def conform(*arguments, **kernels):
        write("specs/Cube.yaml", SPEC)
        write("specs/Bare.yaml", SPEC.replace("Cube", "Bare").partition("body")[0])
        lines = "".join(f" library.kernel({name!r})(lambda x: {body})\n" for name, body in kernels.items())
        write("kernels.py", f"import os\ndef register(library):\n pass\n{lines}")
        return cli("conform", "--specs", "specs", "--kernels", "kernels.py", "--calls", 20, *arguments)

    return conform


def test_a_mismatch_is_written_as_an_example_that_fails(conform, findings, no_child):
    status, out, _ = conform(Cube="abs(x) ** 3", Sigmoid="x", Floor="(x.astype(float) // 1).astype(x.dtype)")
    assert status == 1 and out.endswith("Tested 3 kernels. Found 2 problems.\n")
    heading, _, example = out.split("\n\n")[0].split("\n", 2)
    assert "kernels.py:4" in heading and "Cube: y[0] is 1.0, but the reference gives -1.0" in heading
    Path("specs/Cube.yaml").write_text(f"{SPEC}examples:\n{example}\n")
    assert findings("specs") == []


def test_a_kernel_without_a_reference_is_an_error_only_if_it_is_named(conform, no_child):
    status, out, _ = conform(Cube="x ** 3", Bare="x")
    assert status == 0 and "warning: cannot test Bare" in out
    assert conform("Cube").status == 0
    assert [conform(name).status for name in ("Bare", "Sum", "Absent")] == [1, 1, 1]


def test_nothing_to_test_is_a_failure(conform, no_child):
    assert conform().status == 1


def test_a_crash_is_a_finding_and_the_other_kernels_are_tested(conform):
    status, out, _ = conform(Cube="os._exit(3)", Identity="x")
    assert status == 1 and "ended its process" in out and "Tested 2 kernels. Found 1 problem." in out
