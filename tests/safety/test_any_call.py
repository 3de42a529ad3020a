"""Any call to any op matches its oracle or raises a GraphopError. `--hypothesis-profile=thorough` tries far more."""

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from oracles import ORACLES, Rejected, same_bits

import graphop
from graphop.compiler.feeds import Feeds
from graphop.compiler.nodes import Origin
from graphop.spec.seeds import as_seed, takes_seed
from graphop.testing import spoiled_calls, valid_calls
from graphop.tools.conformance.spoiling import HUGE, with_edges

SPECS = graphop.Library().specs


def outcome(op_class, inputs, attrs):
    """The outputs, or the error."""
    try:
        results = op_class(**attrs)(*inputs)
    except graphop.GraphopError as error:
        return error
    return results if isinstance(results, tuple | list) else (results,)


def checked_inputs(op_class, inputs, attrs):
    """The arrays that the kernel should get, according to the spec's checks as Python evaluates them."""
    spec = op_class.spec
    if takes_seed(spec):
        ports = spec.inputs.values()
        inputs = [as_seed(port, x) if port.name == "seed" else x for port, x in zip(ports, inputs, strict=True)]
    arrays = Feeds(spec, op_class(**attrs).attrs, inputs, Origin(spec.name)).arrays
    return [arrays[name] if port.dynamic else next(iter(arrays[name]), None) for name, port in spec.inputs.items()]


def check_against_oracle(op_class, found, inputs, attrs):
    oracle, code = ORACLES[op_class.spec.name], getattr(found, "code", None)
    try:
        arrays = checked_inputs(op_class, inputs, attrs)
    except graphop.InputError:
        assert code, "the runtime let through what the spec forbids"
        return
    flat = [each for array in arrays if array is not None for each in (array if isinstance(array, list) else [array])]
    is_vast = any(size >= min(HUGE) for array in [*flat, *(() if code else found)] for size in array.shape)
    if code == "allocation_limit" or (is_vast and (code or not any(output.size for output in found))):
        return  # There are no values to compare, and the model would need memory for the other axes.
    try:
        with np.errstate(all="ignore"):
            expected = oracle.model(*arrays, **attrs)
    except Rejected as rejection:
        assert code == rejection.args[0]
        return
    assert not code, found
    for one, other in zip(found, expected if isinstance(expected, tuple) else [expected], strict=True):
        oracle.compare(one, other)


@pytest.mark.parametrize("name", SPECS)
def test_any_call_matches_the_oracle_or_is_refused(name, libraries, small_allocations):
    valid = valid_calls(op := getattr(graphop.ops, name))

    @given(valid | spoiled_calls(op, valid), st.sampled_from([1, 2, 5]))
    def check(call, threads):
        graphop.set_num_threads(threads)
        first, *others = (outcome(library.op_class(name), *call) for library in libraries)
        note(f"found: {first!r}")
        for other in others:
            if isinstance(first, Exception) or isinstance(other, Exception):
                assert str(other) == str(first)
            else:
                for pair in zip(other, first, strict=True):
                    same_bits(*pair)
        check_against_oracle(op, first, *call)

    check()


@pytest.mark.parametrize("name", [name for name, spec in SPECS.items() if spec.raises])
def test_of_many_faults_the_same_is_reported_at_every_thread_count(name):
    rng, op_class = np.random.default_rng(0), getattr(graphop.ops, name)
    for _ in range(2):
        inputs, attrs = ORACLES[name].call(rng, 150_000)
        inputs = [with_edges(rng, x, 40) if np.size(x) > 100 else x for x in inputs]
        messages = set()
        for threads in (1, 2, 3, 8):
            graphop.set_num_threads(threads)
            found = outcome(op_class, inputs, attrs)
            messages.add(str(found) if isinstance(found, Exception) else None)
        assert len(messages) == 1


def test_offsets_have_64_bits():
    table, far = np.zeros(2**32 + 2**16, np.int8), 2**32 + 5  # Its pages take no memory until they are written.
    table[far] = 7
    rows, row = table.reshape(-1, 2**16), 2**16
    assert graphop.ops.GatherV2()(table, [far, 5]).tolist() == [7, 0]
    assert graphop.ops.GatherV2()(rows, np.int32([row]))[0, 5] == 7
    assert graphop.ops.GatherNd()(rows, np.int32([[row, 5]])).tolist() == [7]
    assert graphop.ops.Slice()(rows, np.int32([row, 4]), np.int32([1, 2])).tolist() == [[0, 7]]


def test_a_size_that_overflows_is_not_called_negative():
    count_up = graphop.ops.Range()
    assert count_up(0.0, 2.0, 1.0).tolist() == [0, 1]  # So that the runtime, not the planner, checks the next call.
    with pytest.raises(graphop.InputError) as caught:
        count_up(0.0, 3e38, 2.0)
    assert caught.value.code == "size_overflow"
