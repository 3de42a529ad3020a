"""Random NumPy programs, run with NumPy and as graphs."""

import random
import warnings

import numpy as np
from both_ways import assert_equal

import graphop

DTYPES = ["bool", "int8", "uint8", "int32", "int64", "float32", "float64"]
SHAPES = [(), (4,), (4,), (4, 4), (4, 1)]
# These are exact on small dyadic numbers, so no rounding is magnified by a later step.
VALUES = """
A + B; A - B; A * B; A / 4; A // B; A % B; A ** 2; -A; abs(A); A < B; A == B; A >= B; A & B; A | B; A ^ B; ~A; A >> 1
A @ B; np.maximum(A, B); np.where(A > 0, B, C); np.clip(A, B, C); np.floor(A); np.sign(A); np.sum(A); np.sum(A, -1)
np.max(A, 0); np.cumsum(A, -1); np.argmax(A, -1); np.sort(A); np.any(A); np.asarray(A); np.array(A, DTYPE)
np.logical_and(A, B); A[KEY]; A[KEY]; A.T; A.copy(); A.astype(DTYPE); np.stack([A, B]); np.roll(A, 1); np.zeros_like(A)
A.shape[0] * B; np.flip(A); A.ravel(); A
"""
WRITES = "V[KEY] = A; V[KEY] += A; V += A; V *= A; V -= A; V[V > 0] = A; np.add.at(V, [0, 0, 1], A)"
KEYS = "0; -1; 1:; ::-1; :2; ...; None; :, 0; 1, 2; [2, 0]; ..., 1:3; k; k:; -k; [0, 1], [1, 0]"
LITERALS = ["2", "-3", "0.5", "True", "300", "np.float32(1.5)", "np.int8(2)", "k", "t"]


def fill_in(forms, names, choose):
    words = {"KEY": KEYS.split("; "), "DTYPE": [f"np.{each}" for each in DTYPES], "V": names[3:] or names}
    text = choose(forms.strip().replace("\n", "; ").split("; "))
    for word, choices in (words | dict.fromkeys("ABC", (*names * 4, *names[-2:] * 4, *LITERALS))).items():
        text = text.replace(word, f"({choose(choices)})" if word in "ABC" else choose(choices))
    return text


def defined(lines, names):
    scope = {"np": np}
    source = "\n    ".join(["def program(x, y, z, k, t):", *lines, f"return {', '.join(names)}"])
    exec(compile(source, "<program>", "exec"), scope)
    return scope["program"], source


def random_program(seed):
    """Grows it a line at a time, and keeps the lines that NumPy runs without a warning."""
    choose, rng = random.Random(seed).choice, np.random.default_rng(seed)
    arguments = [np.asarray(rng.integers(-3, 6, choose(SHAPES)) / choose([1, 2])) for _ in "xyz"]
    arguments = [(abs(each) if (dtype := choose(DTYPES)) == "uint8" else each).astype(dtype) for each in arguments]
    for each in arguments:
        if isinstance(each, np.ndarray):
            each.flags.writeable = False
    arguments += [choose([1, 2, -1]), 1.5]
    lines, names = [], ["x", "y", "z"]
    while len(lines) < 7:
        added = [] if choose([True, False, False]) and len(names) > 3 else [f"v{len(lines)}"]
        line = f"{added[0]} = {fill_in(VALUES, names, choose)}" if added else fill_in(WRITES, names, choose)
        try:
            with warnings.catch_warnings(action="error"):
                results = defined([*lines, line], names + added)[0](*arguments)
        except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError, SyntaxError, Warning):
            continue
        if all(np.result_type(each).name in [*DTYPES, "int16", "uint64", "float16"] for each in results):
            lines, names = [*lines, line], names + added
    return *defined(lines, names), arguments


def difference(seed):
    """None if both ways agree, or else graphop's error."""
    program, source, arguments = random_program(seed)
    expected = program(*arguments)
    try:
        assert_equal(graphop.function(program)(*arguments), expected)
    except graphop.GraphopError as error:
        assert "<program>:" in str(error), source
        return error
    except OverflowError as error:  # A literal does not fit, which a few of NumPy's functions let pass.
        return error
    except Exception as error:
        error.add_note(f"{source}\n{arguments}")
        raise
    return None


def test_a_program_gives_numpys_results_or_an_error_at_its_line():
    errors = [error for error in map(difference, range(200)) if error]
    assert len(errors) < 30
