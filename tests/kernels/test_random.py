import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from oracles import ORACLES, same_bits
from scipy import stats

import graphop
from graphop import ops
from graphop.api.op import compile_op

SEED = [1, 2]
DRAWS = 200_000
SIGNIFICANCE = 1e-4
FILLS = ["StatelessRandomUniform", "StatelessRandomUniformFullInt", "StatelessRandomNormal", "StatelessTruncatedNormal"]
KEY, COUNTER = np.array([7], np.uint64), np.array([0, 9], np.uint64)


def assert_independent(first, second, bins=8):
    """For two samples that are uniform on [0, 1)."""
    table = np.histogram2d(first, second, bins, [[0, 1], [0, 1]])[0]
    assert stats.chisquare(table.ravel()).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("key", "counter", "expected"),
    [
        (0, 0, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (2**64 - 1, 2**64 - 1, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    ],
)
def test_philox_known_answers(key, counter, expected):
    words = ops.StatelessRandomUniformFullIntV2(dtype="uint32")([4], [key], [counter, counter])
    assert words.tolist() == expected


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("seed", "key", "high"),
    [
        ([1, 2], 0x908502C96D2F7FBA, 0xF7734320619CB60B),
        ([-1, -2], 0x3BD14D9FDA7490A6, 0x5A7501A272C2496E),
        ([0, 0], 0xDF7A3EF6DD5B9083, 0xFF2F51A833DA8054),
    ],
)
def test_seeds_are_sign_extended_and_scrambled(seed, key, high, dtype):
    found = ops.StatelessRandomGetKeyCounter()(np.array(seed, dtype))
    assert (found.key.tolist(), found.counter.tolist()) == ([key], [0, high])


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        ("float16", [0.54296875, 0.2353515625, 0.060546875]),
        ("bfloat16", [0.34375, 0.8828125, 0.484375]),
        ("float32", [0.8440604209899902, 0.19204533100128174, 0.9962232112884521]),
        ("float64", [0.7524837538451801, 0.9697857725627486, 0.17592233912897481]),
    ],
)
def test_uniform_known_answers(dtype, expected):
    assert ops.StatelessRandomUniform(dtype=dtype)([3], SEED).astype(np.float64).tolist() == expected


def test_float64_normal_known_answers():
    normal = ops.StatelessRandomNormal(dtype="float64")([3], SEED)
    truncated = ops.StatelessTruncatedNormal(dtype="float64")([3], SEED)
    np.testing.assert_allclose(normal, [-0.1423118100189212, 0.7406072461585091, -1.469047669443883], rtol=1e-15)
    np.testing.assert_allclose(truncated, [-0.1423118100189212, 0.7406072461585091, -0.552387756244845], rtol=1e-15)


@pytest.mark.parametrize("op", FILLS)
def test_a_seed_stands_for_its_key_and_counter(op):
    keyed = getattr(ops, f"{op}V2")()([3000], *ops.StatelessRandomGetKeyCounter()(SEED))
    np.testing.assert_array_equal(getattr(ops, op)()([3000], SEED), keyed)


def test_a_counter_may_be_a_list_of_small_and_large_numbers():
    key, counter = ops.StatelessRandomGetKeyCounter()(SEED)
    assert ops.StatelessShuffle()(np.arange(8), key.tolist(), counter.tolist()).tolist() == [4, 2, 1, 7, 3, 6, 0, 5]


@pytest.mark.parametrize("op", FILLS)
def test_a_longer_fill_begins_with_the_shorter_one(op):
    fill = getattr(ops, op)()
    longest = fill([3000], SEED)
    for count in [*range(140), 1023, 1025]:
        np.testing.assert_array_equal(fill([count], SEED), longest[:count])


@pytest.mark.parametrize("op", ["StatelessRandomNormal", "StatelessTruncatedNormal"])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_normals_are_rounded_float32_ones(op, dtype):
    rounded = getattr(ops, op)()([5000], SEED).astype(dtype)
    np.testing.assert_array_equal(getattr(ops, op)(dtype=np.dtype(dtype).name)([5000], SEED), rounded)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("op", "distribution"),
    [
        ("StatelessRandomUniform", stats.uniform),
        ("StatelessRandomNormal", stats.norm),
        ("StatelessTruncatedNormal", stats.truncnorm(-2, 2)),
    ],
)
def test_floats_fit_their_distribution_and_neighbours_are_independent(op, distribution, dtype):
    quantiles = distribution.cdf(getattr(ops, op)(dtype=dtype)([DRAWS], SEED))
    assert stats.kstest(quantiles, "uniform").pvalue > SIGNIFICANCE
    assert_independent(quantiles[::2], quantiles[1::2])


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_every_byte_of_a_full_integer_is_uniform(dtype):
    draws = ops.StatelessRandomUniformFullInt(dtype=dtype)([DRAWS, 1], SEED)
    for byte in draws.view(np.uint8).T:
        assert stats.chisquare(np.bincount(byte, minlength=256)).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_fit_their_range(dtype):
    draws = ops.StatelessRandomUniformInt()([DRAWS], SEED, dtype(-5), dtype(100))
    counts = np.bincount(draws + 5)
    assert len(counts) == 105
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_cover_the_widest_range(dtype):
    limits = np.iinfo(dtype)
    draws = ops.StatelessRandomUniformInt()([DRAWS], SEED, dtype(limits.min), dtype(limits.max))
    assert stats.kstest(draws / 2.0**limits.bits + 0.5, "uniform").pvalue > SIGNIFICANCE


@pytest.mark.parametrize(("dtype", "third"), [(np.int32, 2**29), (np.int64, 2**61)])
def test_integers_have_no_modulo_bias_by_default(dtype, third):
    inputs = [DRAWS], SEED, dtype(0), dtype(3 * third)
    biased, unbiased = ops.StatelessRandomUniformInt(unbiased=False)(*inputs), ops.StatelessRandomUniformInt()(*inputs)
    assert np.mean(biased < 2 * third) == pytest.approx(3 / 4, abs=0.005)
    assert stats.kstest(unbiased / (3 * third), "uniform").pvalue > SIGNIFICANCE
    assert np.mean(biased == unbiased) == pytest.approx(3 / 4, abs=0.005)


def test_integers_below_a_billion_have_the_right_mean():
    assert ops.StatelessRandomUniformInt()([10**6], SEED, 0, 10**9).mean() == pytest.approx(0.5e9, rel=2e-3)


def counter_for(block):
    """The counter that KEY encrypts to these four words."""
    (a, b, c, d), modulus = block, 2**32
    for turn in reversed(range(10)):
        first, second = d * pow(0xD2511F53, -1, modulus) % modulus, b * pow(0xCD9E8D57, -1, modulus) % modulus
        b = a ^ second * 0xCD9E8D57 >> 32 ^ (int(KEY[0]) + turn * 0x9E3779B9) % modulus
        d = c ^ first * 0xD2511F53 >> 32 ^ turn * 0xBB67AE85 % modulus
        a, c = first, second
    return np.array([a | b << 32, c | d << 32], np.uint64)


@pytest.mark.parametrize(
    ("dtype", "block", "uniform"),
    [
        ("float64", [0, 2**20, 0, 0], 2.0**-32),
        ("float64", [0, 1, 0, 0], 2.0**-52),
        ("float64", [0, 0, 0, 0], 2.0**-53),
        ("float32", [1, 0, 0, 0], 2.0**-23),
        ("float32", [5 << 23, 0, 0, 0], 5.5 * 2.0**-32),
        ("float32", [0, 0, 0, 0], 2.0**-33),
    ],
)
def test_the_tail_of_the_normal_has_no_cap(dtype, block, uniform, libraries):
    for library in libraries:
        draws = library.ops.StatelessRandomNormalV2(dtype=dtype)([2], KEY, counter_for(block))
        np.testing.assert_allclose(draws, [0, np.sqrt(-2 * np.log(uniform))], rtol=4 * np.finfo(dtype).eps)


def test_float32_normals_do_not_depend_on_fma(libraries):
    """These draws use 98% of the 2**23 angles."""
    for seed in range(16):
        first, *others = (library.ops.StatelessRandomNormal()([2**22], [seed, 0]) for library in libraries)
        assert all(np.array_equal(first.view(np.uint32), other.view(np.uint32)) for other in others)


def test_a_swap_whose_word_would_favour_the_near_items_is_redrawn():
    """Of the 2**32 words, 0 mod 3 has one more than the other remainders: the last."""
    counters = [counter_for([2**32 - 1, other, 0, 0]) for other in range(600)]
    assert {ops.StatelessShuffle(unbiased=False)(np.arange(3), KEY, counter)[0] for counter in counters} == {0}
    firsts = [ops.StatelessShuffle()(np.arange(3), KEY, counter)[0] for counter in counters]
    assert stats.chisquare(np.bincount(firsts, minlength=3)).pvalue > SIGNIFICANCE


def test_a_shuffle_long_enough_to_redraw_matches_its_oracle(libraries):
    items = np.arange(300_000, dtype=np.int32)
    expected = ORACLES["StatelessShuffle"].model(items, KEY, COUNTER)
    assert (expected != ops.StatelessShuffle(unbiased=False)(items, KEY, COUNTER)).any()
    for library in libraries:
        same_bits(library.ops.StatelessShuffle()(items, KEY, COUNTER), expected)


def test_every_permutation_is_as_likely():
    shuffle = ops.StatelessShuffle()
    orders = [shuffle(np.arange(4), KEY, [call, 0]) for call in range(4800)]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("width", [1, 2, 3, 4, 8, 16, 17, 100])
def test_rows_of_any_width_get_the_same_permutation(width):
    rows = np.random.default_rng(0).integers(256, size=(3000, width), dtype=np.uint8)
    order = ops.StatelessShuffle()(np.arange(3000), KEY, COUNTER)
    np.testing.assert_array_equal(ops.StatelessShuffle()(rows, KEY, COUNTER), rows[order])


def test_neighbouring_seeds_are_independent():
    first, second, third = (ops.StatelessRandomUniform()([DRAWS], seed) for seed in ([1, 2], [1, 3], [2, 2]))
    assert_independent(first, second)
    assert_independent(first, third)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_fold_in_steps_are_independent(dtype):
    uniform = ops.StatelessRandomUniform()
    draws = np.array([uniform([], seed) for seed in ops.FoldIn()(SEED, np.arange(10_000, dtype=dtype))])
    assert_independent(draws[::2], draws[1::2])


def test_fold_in_takes_the_dtype_of_data_and_folds_each_row_alone():
    seeds, data = np.arange(74, dtype=np.int32).reshape(37, 2), np.arange(37, dtype=np.int64)
    alone = [ops.FoldIn()(seed.astype(np.int64), value) for seed, value in zip(seeds, data, strict=True)]
    np.testing.assert_array_equal(ops.FoldIn()(seeds, data), np.array(alone, np.int64), strict=True)


def test_fold_in_keeps_64_bits_of_the_seed_in_int32():
    fold_in = ops.FoldIn()
    first, second = (fold_in(fold_in([7, 17], run), np.arange(100, dtype=np.int32)) for run in (7612, 65024))
    assert len(np.unique([first, second], axis=0)) == 2
    seeds = fold_in(fold_in(SEED, np.arange(500_000, dtype=np.int32)), 1)  # With 32 bits, about 29 pairs would collide.
    assert seeds.dtype == np.int32
    assert len(np.unique(seeds.view(np.int64))) == len(seeds)


def test_a_folded_seed_is_none_of_a_split():
    split = ops.StatelessRandomUniformFullInt(dtype="int32")([100, 2], SEED)
    assert len(np.unique([*split, *ops.FoldIn()(SEED, np.arange(100, dtype=np.int32))], axis=0)) == 200


def taking_rounds(name, libraries, folder):
    """Only the compiler passes a seed for each round, so the kernel is put behind a spec that takes one."""
    [file] = Path(__file__).parents[2].glob(f"specs/*/{name}.yaml")
    text = file.read_text().partition("traits:")[0].replace("type: Seed[2]", "type: Seed[rounds, 2]")
    (folder / file.name).write_text(re.sub(r"(y: \w+\[)", r"\1rounds, ", text))
    return [compile_op(graphop.Library(folder).specs[name], library) for library in libraries]


@pytest.mark.parametrize("high", [10, 2**22 - 3, 2**62 + 1, [5, 2**40, 2**21]])
def test_a_batch_of_seeds_gives_each_round_its_own_integers(high, tmp_path, libraries):
    seeds = np.arange(1400).reshape(-1, 2)
    for size in ([3], [4, 3], [200, 3]):
        expected = np.array([ops.Integers()(-1, high, size, own) for own in seeds])
        for batched in taking_rounds("Integers", libraries, tmp_path):
            same_bits(batched()(-1, high, size, seeds), expected)


@pytest.mark.parametrize("name", [*FILLS, "StatelessRandomUniformInt"])
def test_a_batch_of_seeds_gives_each_round_its_own_draws(name, tmp_path, libraries):
    rng, oracle = np.random.default_rng(0), ORACLES[name]
    for batched in taking_rounds(name, libraries, tmp_path):
        for size in [0, 1, 1, 1, 2, 3, 4, 5, 7, 8, 17, 31, 64, 100, 255, 257, 511, 600, 1500]:
            (_, seed, *bounds), attrs = oracle.call(rng, 1)
            seeds = rng.integers(-(2**31), 2**31, (rng.integers(1, 3000 // (size + 1) + 5), 2), seed.dtype)
            alone = getattr(ops, name)(**attrs)
            expected = np.array([alone([size], own, *bounds) for own in seeds])
            same_bits(batched(**attrs)([size], seeds, *bounds), expected)


def test_an_empty_result_needs_no_range():
    assert ops.StatelessRandomUniformInt()([0], SEED, 3, 3).shape == (0,)


@pytest.mark.parametrize("op", FILLS)
@pytest.mark.parametrize(
    ("shape", "seed"),
    [
        ([0], [1, 2, 3]),
        ([2], [[1, 2]]),
        ([2], np.array([1.0, 2.0])),
        (2, SEED),
        ([[2]], SEED),
        ([-1], SEED),
        ([1] * 255, SEED),
        ([2**40], SEED),
        ([2**32, 2**32], SEED),
    ],
)
def test_bad_shapes_and_seeds_are_refused(op, shape, seed):
    with pytest.raises(graphop.InputError):
        getattr(ops, op)()(shape, seed)


@pytest.mark.parametrize(("minval", "maxval"), [(4, 3), ([0], [3]), (np.array(0, np.int32), np.array(3, np.int64))])
def test_bad_bounds_are_refused(minval, maxval):
    with pytest.raises(graphop.InputError):
        ops.StatelessRandomUniformInt()([2], SEED, minval, maxval)


@pytest.mark.parametrize("op", [*(f"{op}V2" for op in FILLS), "StatelessShuffle"])
@pytest.mark.parametrize(
    ("key", "counter", "alg"),
    [([1], [], 1), ([1], [0], 1), ([1], [0, 0, 0], 1), ([1, 1], [0, 0], 1), ([1], [0, 0], 2), ([1], [0, 0], 7)],
)
def test_bad_keys_counters_and_algorithms_are_refused(op, key, counter, alg):
    with pytest.raises(graphop.InputError):
        getattr(ops, op)()([2], np.array(key, np.uint64), np.array(counter, np.uint64), alg)


@pytest.mark.parametrize(
    "fill",
    [
        "StatelessRandomUniform([30, 1027], seed, dtype=float16)",
        "StatelessRandomNormal([30, 1027], seed)",
        "StatelessRandomNormal([30, 1027], seed, dtype=float64)",
        "StatelessTruncatedNormal([30, 1027], seed)",
        "StatelessTruncatedNormal([30, 1027], seed, dtype=float64)",
        "StatelessRandomUniformInt([30, 1027], seed, 0, 1500000000)",
        "StatelessRandomUniformInt([30, 1027], seed, int64(0), 7000000000000000000)",
    ],
)
def test_a_fused_fill_may_start_inside_a_block(fill):
    # Rows of an odd length are read one at a time, and a full ranking shows every element.
    graph = graphop.loads(f"""
        graph: ranked
        inputs:
          seed: int32[2]
        nodes:
          draws: {fill}
          top: TopKV2(draws, 1027)
          ranked: top.values
        outputs: [ranked]
    """)
    draws = graph.run({"seed": SEED}, outputs=["draws"])["draws"]
    np.testing.assert_array_equal(graph(seed=SEED)["ranked"], np.sort(draws)[:, ::-1])


@pytest.mark.parametrize(
    ("op", "keyed", "inputs", "blocks"),
    [
        ("RandomUniform", "StatelessRandomUniformV2", [[3, 5]], 256 * 15),
        ("RandomStandardNormal", "StatelessRandomNormalV2", [[3, 5]], 256 * 15),
        ("TruncatedNormal", "StatelessTruncatedNormalV2", [[3, 5]], 256 * 15),
        ("RandomUniformInt", "StatelessRandomUniformIntV2", [[3, 5], -4, 90], 256 * 15),
        ("RandomShuffle", "StatelessShuffle", [list(range(9))], 2),
        ("RandomShuffle", "StatelessShuffle", [list(range(10))], 3),
    ],
)
def test_stateful_draws_move_on_in_each_call_and_round(op, keyed, inputs, blocks):
    expected = np.array([getattr(ops, keyed)()(inputs[0], [7], [i * blocks, 49], 1, *inputs[1:]) for i in range(6)])
    draw = getattr(ops, op)(seed=7, seed2=49)
    same_bits(np.array([draw(*inputs) for _ in range(6)]), expected)
    draw.reset()
    same_bits(draw(*inputs), expected[0])
    call = f"{op}({str(inputs)[1:-1]}, seed=7, seed2=49) * 1"
    graph = graphop.loads(
        f"graph: G\nnodes:\n  w:\n    repeat: 3\n    collect: {{y: '{call}'}}\n  y: w.y\noutputs: [y]"
    )
    same_bits(np.concatenate([graph.run({})["y"] for _ in range(2)]), expected)
