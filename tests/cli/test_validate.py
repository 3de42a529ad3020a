"""`graphop validate`: what it reads, what it runs and how it reports."""

import json
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parents[2]
DOUBLE = """
    op: Double
    inputs:
      x: float32[*dims]
    outputs:
      y: float32[*dims]
    examples:
      - given: {x: [1, 2]}
        expect: {y: [2, 4]}
"""
USES_DOUBLE = """
    graph: twice
    inputs: {x: float32}
    nodes:
      y: Double(x)
    outputs: [y]
    examples:
      - {given: {x: 1}, expect: {y: 2}}
"""
FAULTY = """
    op: Faulty
    inputs:
      x: flaot32[n]
"""


def kernels(body):
    return f"import graphop\nlibrary = graphop.Library('specs')\n@library.kernel('Double')\ndef double(x):\n {body}\n"


def test_every_shipped_spec_and_graph_is_valid_and_runs_its_examples(findings):
    found = findings(ROOT / "specs", ROOT / "examples")
    assert found.messages == []
    assert found.summary["specs"] == len(list(ROOT.glob("specs/*/*.yaml")))
    assert found.summary["examples_run"] > found.summary["specs"]
    assert found.summary["examples_not_run"] == 0


def test_text_shows_the_place_the_source_and_the_fix(cli, write):
    assert cli("validate", write("a.yaml", FAULTY)) == (
        1,
        "a.yaml:3:6: error: 'flaot32' is not a dtype or a family [unknown_dtype]\n"
        "    3 |   x: flaot32[n]\n"
        "      |      ^\n"
        "  fix: did you mean float32?\n\n"
        "Checked 1 spec and 0 graphs, and ran 0 examples. Found 1 problem.\n",
        "",
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_source_lines_are_shown_in_any_encoding(cli, write, encoding):
    write("a.yaml", "op: A\r\ninputs: {é: flaot32}\r\n".encode(encoding))
    assert "    2 | inputs: {é: flaot32}\n      |             ^\n" in cli("validate", ".").out


def test_one_run_reports_everything(findings, write):
    write("specs/a.yaml", FAULTY)
    write("specs/b.yaml", DOUBLE)
    write("specs/c.yml", "op: Twin\n---\nop: Twin\n")
    write("specs/d.yaml", "op: Broken\ninputs: {x: [\n")
    write("specs/e.yaml", "op: Scale\nattrs: {by: int}\n")
    write("graph.yaml", "graph: g\nnodes: {y: Doubel(1.)}\noutputs: [y]\n")
    write("kernels.py", kernels("return x * 3") + "library.kernel('Scale')(lambda: 0)\n")
    assert findings(".", "--kernels", "kernels") == [
        ("graph.yaml", 2, "unknown_op"),
        ("specs/a.yaml", 3, "unknown_dtype"),
        ("specs/b.yaml", 7, "example_failed"),
        ("specs/c.yml", 3, "duplicate_op"),
        ("specs/d.yaml", 3, "yaml_syntax"),
        ("specs/e.yaml", 1, "kernel_signature"),
    ]


def test_a_faulty_spec_has_no_echoes(findings, write, no_child):
    write("specs/Double.yaml", DOUBLE.replace("x: float32", "x: flaot32"))
    write("graph.yaml", USES_DOUBLE)
    write("kernels.py", kernels("return x * 2").replace("'specs'", "__file__[:-10] + 'specs'"))
    assert findings(".", "--kernels", "kernels.py") == [("specs/Double.yaml", 3, "unknown_dtype")]


def test_other_yaml_is_passed_over(findings, write, no_child):
    write("Double.yaml", DOUBLE)
    write("mkdocs.yml", "emoji: !!python/name:material.emoji\n")
    write("chart.yaml", "{{ if .Values }}\nname: [\n")
    write("action.yml", "name: a\ndescription: b\ninputs: {}\noutputs: {}\nruns: {}\n")
    write("cluster.yaml", "kind: Cluster\nnodes: [a]\nkind: twice\n")
    write("empty.yaml", "")
    write(".hidden/a.yaml", FAULTY)
    write("venv/pyvenv.cfg", "")
    write("venv/a.yaml", FAULTY)
    found = findings(".", "Double.yaml", Path.cwd())
    assert found == []
    assert found.summary == {"specs": 1, "graphs": 0, "other_files": 5, "examples_run": 0, "examples_not_run": 1}


@pytest.mark.parametrize("first_line", ["Op: A", "opp: A", "doc: No name."])
def test_a_spec_without_its_op_key_is_not_passed_over(findings, write, first_line):
    write("a.yaml", f"{first_line}\ninputs: {{x: float32}}\noutputs: {{y: float32}}\n")
    assert ("a.yaml", 1, "missing_key") in findings(".")


def test_no_document_beside_a_spec_is_passed_over(findings, write):
    write("a.yaml", "op: A\n---\ndoc: Who am I?\n")
    assert findings(".") == [("a.yaml", 3, "missing_key")]


def test_a_module_may_have_both_forms(findings, write, no_child):
    write("specs/Double.yaml", DOUBLE)
    source = """
        import graphop
        def register(library):
            library.kernel("Double")(lambda x: x * 2)
        register(own := graphop.Library("specs"))
    """
    write("package/kernels.py", source)
    for name in ("package.kernels", "package/kernels.py"):
        found = findings("specs", "--kernels", name)
        assert (found, found.summary["examples_run"]) == ([], 1)


def test_nothing_to_check_is_a_failure(findings, write):
    write("other/a.yaml", "name: a\n")
    write("broken.yaml", "name: [\n")
    Path("loop.yaml").symlink_to("loop.yaml")
    assert findings("other", "other/a.yaml", "missing", "broken.yaml", "loop.yaml") == [
        ("broken.yaml", 2, "yaml_syntax"),
        ("loop.yaml", 1, "unreadable_file"),
        ("missing", 1, "unreadable_file"),
        ("other", 1, "nothing_found"),
        ("other/a.yaml", 1, "nothing_found"),
    ]


def test_a_copy_of_a_built_in_spec_does_not_borrow_its_kernel(findings, no_child):
    shutil.copy(ROOT / "specs/scatter/Bincount.yaml", ".")
    found = findings(".")
    assert found == []
    assert found.summary["examples_run"] == 0 < found.summary["examples_not_run"]


def test_specs_serve_the_graphs_that_are_checked_with_them(findings, write):
    write("specs/Double.yaml", DOUBLE)
    write("graph.yaml", USES_DOUBLE)
    write("kernels.py", kernels("print('noise'); return x * 2") + "print('more noise')")
    assert findings("graph.yaml") == [("graph.yaml", 4, "unknown_op")]
    for arguments, counts in {
        (".",): (0, 2),
        ("graph.yaml", "--specs", "specs"): (0, 1),
        ("graph.yaml", "--kernels", "kernels"): (1, 0),
        (".", "--specs", str(Path.cwd() / "specs"), "--kernels", "./kernels.py"): (2, 0),
    }.items():
        found = findings(*arguments)
        assert (found, found.summary["examples_run"], found.summary["examples_not_run"]) == ([], *counts)


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ("given: {x: [1, 2]}, expect: {y: [2, 4.000001]}", None),
        ("given: {x: [1, 2]}, expect: {y: [2, 4.1]}, tolerance: 0.1", None),
        ("given: {x: [nan, -inf, .inf]}, expect: {y: [.nan, -inf, inf]}", None),
        ("given: {x: [[], []]}, expect: {y: [[], []]}", None),
        ("given: {x: 1}, expect: {y: {dtype: float32, value: 2}}", None),
        ("given: {x: true}, fails: dtype_mismatch", None),
        ("given: {x: [1, 2]}, expect: {y: [2, 4.1]}", "y[1] is 4.0, but 4.1 is expected (1 of 2 values differ)"),
        ("given: {x: 1}, expect: {y: nan}", "y is 2.0, but nan is expected"),
        ("given: {x: inf}, expect: {y: 1e300}", "y is inf, but 1e+300 is expected"),
        ("given: {x: [1]}, expect: {y: 2}", "y has shape [1], but [] is expected"),
        ("given: {x: []}, expect: {y: 2}", "y has shape [0], but [] is expected"),
        ("given: {x: 1}, expect: {y: float64(2)}", "y is float32, but float64 is expected"),
        ("given: {x: 1}, expect: {y: [[1], 2]}", "ragged"),
        ("given: {x: 1}, expect: {y: }", "y: an empty value is not a number"),
        ("given: {x: one}, expect: {y: 2}", "x: 'one' is not a number"),
        ("given: {x: 1}, fails: shape_mismatch", "should fail with shape_mismatch, but succeeds"),
        ("given: {}, fails: shape_mismatch", "should fail with shape_mismatch, but fails with missing_input"),
    ],
)
def test_examples_are_compared(findings, write, example, message, no_child):
    write("specs/Double.yaml", DOUBLE.partition("- given")[0] + f"- {{{example}}}")
    messages = findings("specs", "--kernels", write("kernels.py", kernels("return x * 2"))).messages
    assert [message in each for each in messages] == [True] * bool(message), messages


@pytest.mark.parametrize(("tolerance", "count"), [("0.1", 0), ("{float32: 0.1}", 0), ("{float64: 0.1}", 1)])
def test_an_ops_tolerance_serves_its_examples(findings, write, no_child, tolerance, count):
    write("specs/Double.yaml", f"{DOUBLE}    tolerance: {tolerance}")
    assert len(findings("specs", "--kernels", write("kernels.py", kernels("return x * 2.1")))) == count


def test_integers_must_match_exactly(findings, write, no_child):
    graph = "graph: g\nnodes: {y: 9007199254740993}\noutputs: [y]\nexamples: [{expect: {y: %s}, tolerance: 1}]"
    assert findings(write("g.yaml", graph % "9007199254740993")) == []
    assert findings(write("g.yaml", graph % "9007199254740992.")) == [("g.yaml", 4, "example_failed")]


@pytest.mark.parametrize(
    ("body", "line", "code", "message"),
    [
        ("return x.astype('float64')", 1, "kernel_result", "y is float64"),
        ("return x[:1]", 1, "kernel_result", "y has shape [1]"),
        ("return 1 / 0", 7, "kernel_failed", "ZeroDivisionError at "),
        ("raise SystemExit(0)", 7, "kernel_failed", "SystemExit"),
        ("import os; os.kill(os.getpid(), 9)", 7, "kernel_failed", "ended its process (Killed"),
    ],
)
def test_a_failing_kernel_is_a_finding(findings, write, body, line, code, message):
    write("specs/Double.yaml", DOUBLE)
    found = findings("specs", ROOT / "specs/shape/Fill.yaml", "--kernels", write("kernels.py", kernels(body)))
    assert found == [("specs/Double.yaml", line, code)]
    assert message in found.messages[0]
    assert found.summary["examples_not_run"] == 0


def test_a_kernel_may_wait_for_threads_that_its_module_started(findings, write):
    """As those of JAX, TensorFlow and PyTorch do."""
    write("specs/Double.yaml", DOUBLE)
    start = "import concurrent.futures as f\npool = f.ThreadPoolExecutor(1)\npool.submit(int).result()\n"
    found = findings(
        "specs", "--kernels", write("kernels.py", start + kernels("return pool.submit(abs, x * 2).result()"))
    )
    assert (found, found.summary["examples_run"]) == ([], 1)


def test_a_module_that_ends_its_process_is_a_finding(findings, write):
    found = findings(write("Double.yaml", DOUBLE), "--kernels", write("kernels.py", "import os; os._exit(3)"))
    assert found.messages == ["loading the kernels ended the process (exit code 3)"]


def test_an_endless_example_is_stopped(findings, write):
    write(
        "g.yaml",
        """
        graph: endless
        nodes:
          outer:
            repeat: 2000000000
            carry: {a: 0.}
            nodes:
              inner: {repeat: 2000000000, carry: {b: a}, next: {b: b + 1}}
            next: {a: inner.b}
        outputs: {y: {from: outer.a}}
        examples:
          - expect: {y: 0}
          - expect: {y: 1}
        """,
    )
    found = findings("g.yaml", "--timeout", "0.1")
    assert found == [("g.yaml", 11, "limit_exceeded")]
    assert found.summary["examples_not_run"] == 1


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("absent", None, "there is no kernels module absent"),
        ("absent.py", None, "there is no kernels module absent.py"),
        ("absent.inner", None, "ModuleNotFoundError"),
        ("fast.pyx", "", "there is no kernels module fast.pyx"),
        ("json.py", "", "is taken by the module"),
        ("kernels.py", "def double(x): ...", "holds no library"),
        ("kernels.py", "def double(x) ...", "SyntaxError"),
        ("kernels.py", "def register(library): 1 / 0", "kernels.py.register failed with ZeroDivisionError"),
        ("kernels.py", "def register(library): library.kernel('Doubel')(abs)", "there is no op Doubel"),
    ],
)
def test_a_bad_kernels_module_is_a_finding(findings, write, name, source, message, no_child):
    if source is not None:
        write(name, source)
    (found,) = findings(write("Double.yaml", DOUBLE), "--kernels", name).messages
    assert message in found


AWKWARD_NAME = "a,b:c%0A é.yaml"
AWKWARD = 'op: A\ninputs:\n  x: "[\\n::error::\\e[2J {0} [a](b) 100%"\n"\\n::stop-commands::x": 1\n'


def test_github_annotations_keep_text_as_text(cli, write):
    write(AWKWARD_NAME, AWKWARD)
    *annotations, _, summary = cli("validate", Path.cwd(), "--format", "github").out.splitlines()
    assert [line.partition(",title=")[0] for line in annotations] == [
        "::error file=a%2Cb%3Ac%250A é.yaml,line=3,col=7",
        "::error file=a%2Cb%3Ac%250A é.yaml,line=4,col=2",
    ]
    assert "100%25" in annotations[0]
    assert "\x1b" not in annotations[0]
    assert summary.startswith("Checked 1 spec")


def test_reports_for_github_give_paths_from_the_repositorys_root(cli, write, monkeypatch):
    write("ops/specs/a.yaml", FAULTY)
    Path(".git").mkdir()
    monkeypatch.chdir("ops")
    out = cli("validate", "../ops/specs", "--format", "github").out
    assert out.startswith("::error file=ops/specs/a.yaml,line=3,col=6,title=unknown_dtype::ops/specs/a.yaml:3:6: ")
    assert '"uri": "ops/specs/a.yaml"' in cli("validate", "specs", "--format", "sarif").out


def test_text_cannot_steer_a_terminal_or_a_runner(cli, write):
    out = cli("validate", write(AWKWARD_NAME, AWKWARD)).out
    assert "\x1b" not in out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())


def test_sarif_keeps_the_rules_of_its_schema(cli, write, no_child):
    """The rules of SARIF 2.1.0 for each kind of object that graphop writes."""
    write(AWKWARD_NAME, AWKWARD)
    log = json.loads(cli("validate", ".", "--format", "sarif", "--kernels", "absent").out)
    assert log.keys() == {"$schema", "version", "runs"}
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    assert run.keys() == {"tool", "columnKind", "results"}
    assert run["columnKind"] in ("utf16CodeUnits", "unicodeCodePoints")
    assert run["tool"]["driver"].keys() == {"name", "rules"}
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert rules == ["bad_expression", "bad_kernels", "unknown_key"]
    for result in run["results"]:
        assert result.keys() == {"locations", "ruleId", "ruleIndex", "level", "message"}
        assert rules[result["ruleIndex"]] == result["ruleId"]
        assert result["level"] in ("none", "note", "warning", "error")
        assert result["message"].keys() == {"text"}
    result = run["results"][0]
    assert "{{0}} [a] (b)" in result["message"]["text"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "a%2Cb%3Ac%250A%20%C3%A9.yaml"}
    assert unquote(place["artifactLocation"]["uri"]) == AWKWARD_NAME
    assert place["region"] == {"startLine": 3, "startColumn": 7}
    assert place["contextRegion"] == {"startLine": 3, "snippet": {"text": AWKWARD.splitlines()[2]}}


@pytest.mark.parametrize(
    "arguments", [[], [".", "--format", "xml"], [".", "--timeout", "0"], [".", "--timeout", "nan"]]
)
def test_a_wrong_call_exits_with_2(cli, arguments):
    assert cli("validate", *arguments).status == 2
