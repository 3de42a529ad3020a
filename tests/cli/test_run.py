"""`graphop run`, the files that it reads and writes, and how every command ends."""

import io
import json
import os
import pty
import resource
import select
import signal
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import numpy as np
import pytest

from graphop.base import limits
from graphop.base.files import write_atomically

HISTOGRAM = Path(__file__).parents[2] / "examples/histogram.yaml"
COUNTS = "counts: int64[3] = [ 96, 238, 666]\n"
COMMAND = [sys.executable, "-m", "graphop"]


@pytest.fixture
def echo(write):
    """A graph whose output is its input."""
    return write("echo.yaml", "graph: echo\ntypes: {T: [ALL]}\ninputs:\n  x: T[...]\noutputs: {y: {from: x}}\n")


def npy(array, **header):
    """The bytes of an .npy file, whose header may lie."""
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array) | header)
    return file.getvalue() + array.tobytes()


def test_options_and_values_may_mix(cli):
    np.save("logits.npy", [[0.0, 1.0, 2.0]])
    assert cli("run", HISTOGRAM, "logits=logits.npy", "--no-optimize", "seed=7,17") == (0, COUNTS, "")


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("-5", "int32 = -5"),
        ("010", "int32 = 10"),
        ("1_000", "int32 = 1000"),
        ("9007199254740993", "int64 = 9007199254740993"),
        ("1e-3", "float32 = 0.001"),
        ("True", "bool = True"),
        ("[-inf, .inf, NaN]", "float32[3] = [-inf,  inf,  nan]"),
        (" (7, 17) ", "int32[2] = [ 7, 17]"),
        ("[]", "float32[0] = []"),
        ("[[1],[2]]", "int32[2, 1] =\n  [[1],\n   [2]]"),
        ("bfloat16([1, 2])", "bfloat16[2] = [1., 2.]"),
        ("{dtype: uint8, value: 255}", "uint8 = 255"),
    ],
)
def test_literals(cli, echo, value, shown):
    assert cli("run", echo, f"x={value}") == (0, f"y: {shown}\n", "")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("[1 2]", "with commas between them"),
        ("[1, 2", "match the brackets"),
        ("[1, null]", "an empty value is not a number"),
        ("\N{MINUS SIGN}1", "minus sign"),
        ("int8(300)", "300 does not fit int8"),
        ("int32(1.5)", "cannot be int32"),
        ("__import__('os')", "is not a dtype"),
        ("absent.npy", "absent.npy"),
        ("feeds.npz", "with --inputs"),
        ("[[1], 2]", "ragged"),
    ],
)
def test_bad_values(cli, echo, value, message):
    status, out, err = cli("run", echo, f"x={value}")
    assert (status, out) == (1, "")
    assert message in err


@pytest.mark.parametrize(
    "arguments", [["x"], ["x="], ["=1"], ["x=1", "x=2"], ["x=1", "-o", "y.txt"], ["--inputs", "x.npy"], ["--bogus"]]
)
def test_a_wrong_call_exits_with_2(cli, echo, arguments):
    assert cli("run", echo, *arguments).status == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.json", '{\n\t"logits": [[0, 1, 2]],\n\t"seed": [7, 17]\n}'.encode("utf-8-sig")),
        ("F.JSON", '{"logits": [[0, 1e0, "2"]], "seed": [7, 17]}'.encode("utf-16")),
        ("f.yml", b"# Feeds\r\nlogits:\r\n  - [0., 1, +2]\r\nseed: int64([7, 0x11])\r\n---\r\n"),
    ],
)
def test_feeds_files(cli, write, name, content):
    assert cli("run", HISTOGRAM, "--inputs", write(name, content)) == (0, COUNTS, "")


def test_the_command_line_wins_over_a_file(cli):
    np.savez_compressed("f.npz", logits=np.array([[0, 1, 2]], ">f8", order="F"), seed=[1, 1])
    assert cli("run", HISTOGRAM, "seed=[7, 17]", "--inputs", "f.npz") == (0, COUNTS, "")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.json", '{"x": 1, "x": 2}', "[duplicate_key]"),
        ("f.json", '{\n"x": “1”}', "f.json:2:6"),
        ("f.json", "[1]", "[bad_feeds]"),
        ("f.json", '{"X": 1}', "did you mean x?"),
        ("f.json", '{"x": ' + "[" * 100_000, "[limit_exceeded]"),
        ("f.json", '{"x": ' + "[" * 700 + "]" * 700 + "}", "[limit_exceeded]"),
        ("f.json", '{"x": ' + "9" * 5000 + "}", "[value_out_of_range]"),
        ("f.json", b'{"\xe9": 1}', "[bad_encoding]"),
        ("f.yaml", "x: 1\nx: 2\n", "f.yaml:2:1"),
        ("f.yaml", "x: 1\n---\nx: 2\n", "[bad_feeds]"),
        ("f.yaml", "x: 1,5\n", "[bad_value]"),
        ("f.yaml", "x: !!python/object/apply:os.getcwd []\n", "[yaml_syntax]"),
        ("f.npz", "x: 1\n", "[unreadable_file]"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_feeds_files(cli, echo, write, name, content, message):
    status, _, err = cli("run", echo, "--inputs", write(name, content))
    assert status == 1
    assert name in err
    assert message in err


def test_an_error_quotes_no_binary(cli, echo):
    np.savez("d.npz", x=[1], extra=[2])
    status, _, err = cli("run", echo, "--inputs", "d.npz")
    assert (status, err) == (1, "error: d.npz: the graph has no input 'extra'; expected x [unknown_input]\n")
    status, _, err = cli("run", "d.npz")
    assert status == 1
    assert "PK" not in err


class Touch:
    def __reduce__(self):
        return open, ("unpickled", "w")


def test_nothing_is_unpickled(cli, echo):
    np.save("x.npy", np.array([Touch()]))
    np.savez("f.npz", x=np.array([Touch()]))
    assert cli("run", echo, "x=x.npy").status == cli("run", echo, "--inputs", "f.npz").status == 1
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("header", [{"shape": (3,)}, {"shape": (2**40,)}, {"shape": (2**62, 4)}, {"descr": "<q9"}])
def test_a_lying_header_is_refused(cli, echo, write, header):
    with zipfile.ZipFile("f.npz", "w") as archive:
        archive.write(write("x.npy", npy(np.zeros(2), **header)))
    for arguments in (["x=x.npy"], ["--inputs", "f.npz"]):
        status, _, err = cli("run", echo, *arguments)
        assert status == 1
        assert "[unreadable_file]" in err


def test_a_zip_bomb_is_refused(cli, echo, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    np.savez_compressed("f.npz", x=np.zeros(2**18))
    assert "[limit_exceeded]" in cli("run", echo, "--inputs", "f.npz").err


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize(
    "array",
    [
        np.array([-(2**63), 2**63 - 1]),
        np.array([np.nan, np.inf, -np.inf, 0.1], np.float32),
        np.array([1 + 2j, np.nan], np.complex64),
        np.array(True),
        np.arange(140_000, dtype=np.int32).reshape(2, 70_000),
        np.arange(70_000, dtype=np.int32).reshape(-1, 7),
    ],
)
def test_results_can_be_read_back(cli, write, suffix, array):
    graph = write("g.yaml", "graph: g\ntypes: {T: [ALL]}\ninputs:\n  file: T[...]\noutputs: [file]\n")
    np.save("x.npy", array)
    assert cli("run", graph, "file=x.npy", "-o", f"saved.{suffix}") == (0, "", "")
    if suffix == "json":
        json.loads(Path("saved.json").read_text(), parse_constant=pytest.fail)
    assert cli("run", graph, "--inputs", f"saved.{suffix}", "-o", "again.npz").status == 0
    np.testing.assert_array_equal(np.load("again.npz")["file"], array, strict=True)


def test_large_results_are_summarised(cli, echo):
    np.save("x.npy", np.append(np.arange(999.0), np.nan))
    assert cli("run", echo, "x=x.npy").out == (
        "y: float64[1000], min 0.0, mean 499, max 998.0, 1 not finite\n  [  0.,   1.,   2., ..., 997., 998.,  nan]\n"
    )
    for shape in [(2,) * 16, (40, 40, 40), (4, 4, 4, 4), (1000, 1000), (10**9, 0)]:
        np.save("x.npy", np.ones(shape, bool))
        assert len(cli("run", echo, "x=x.npy").out.splitlines()) < 30


def test_nodes_and_profiles(cli):
    out = cli("run", HISTOGRAM, "logits=[[0, 1, 2]]", "seed=7,17", "--node", "draws", "--profile").out
    assert out.startswith("draws: int32[1, 1000], min 0, mean 1.57, max 2\n")
    assert "StatelessMultinomial" in out
    assert "Bincount" not in out


def test_an_exception_in_a_kernel_is_placed(cli, write):
    write("specs/Odd.yaml", "op: Odd\noutputs: {y: int32}\n")
    write("kernels.py", "def register(library):\n    library.kernel('Odd')(lambda: 1 // 0)\n")
    graph = write("g.yaml", "graph: g\nnodes: {y: Odd()}\noutputs: [y]\n")
    status, _, err = cli("run", graph, "--specs", "specs", "--kernels", "kernels")
    assert status == 1
    assert "kernels.py:2:35: a kernel raised ZeroDivisionError" in err


def test_a_full_disk_leaves_the_old_file_whole(echo, write):
    np.save("x.npy", np.arange(10_000))
    write("out/y.npz", "old")
    done = subprocess.run(
        [*COMMAND, "run", echo, "x=x.npy", "-o", "out/y.npz"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, done.stderr) == (1, "error: cannot write out/y.npz: File too large\n")
    assert [(file.name, file.read_text()) for file in Path("out").iterdir()] == [("y.npz", "old")]


def test_writing_keeps_links_and_permissions(write):
    Path(write("real", "old")).chmod(0o600)
    Path("link").symlink_to("real")
    with write_atomically(Path("link")) as file:
        file.write(b"new")
    assert Path("link").is_symlink()
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_bad_setting_gives_no_traceback():
    done = subprocess.run(
        [*COMMAND, "ops"], capture_output=True, text=True, env=os.environ | {"GRAPHOP_NUM_THREADS": "x"}
    )
    assert (done.returncode, done.stderr) == (
        1,
        "error: GRAPHOP_NUM_THREADS is 'x', but must be a whole number from 1\n",
    )


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "ops", "Bincount"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_shows_progress_and_ctrl_c_is_quiet(write):
    loop = "{repeat: 2000000000, carry: {a: 0.}, next: {a: Exp(-a)}}"
    graph = write("g.yaml", f"graph: slow\nnodes:\n  loop: {loop}\noutputs: {{y: {{from: loop.a}}}}\n")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with subprocess.Popen(
        [*COMMAND, "run", graph], stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        shown = b""
        while b"round/s" not in shown and process.poll() is None:
            if select.select([screen], [], [], 1)[0]:
                shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert b"slow:" in shown
    while select.select([screen], [], [], 0)[0]:
        assert b"Traceback" not in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
