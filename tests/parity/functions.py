"""TensorFlow functions to import, each in CASES with its arguments."""

import numpy as np
import tensorflow as tf

RNG = np.random.default_rng(0)
X = RNG.standard_normal((5, 4)).astype(np.float32)
V = RNG.standard_normal(7).astype(np.float32)
IDS = np.array([2, 0, 1, 2, 4, 0, 2], np.int32)
SEED = np.array([3, 4], np.int64)
N = np.int32(6)
W1, B1, W2 = (tf.Variable(RNG.standard_normal(shape).astype(np.float32)) for shape in [(4, 16), 16, (16, 3)])
TABLE = tf.constant(RNG.standard_normal((5, 3)))
CASES = {}


def case(*arguments):
    def add(function):
        CASES[function.__name__] = function, arguments
        return function

    return add


@case(X, SEED)
def policy(x, seed):
    logits = tf.nn.relu(tf.nn.bias_add(x @ W1, B1)) @ W2
    return {"action": tf.random.stateless_categorical(logits, 1, seed), "chances": tf.nn.softmax(logits)}


@case(X)
def activations(x):
    nn = tf.nn
    return nn.relu6(x * 5), nn.elu(x), nn.selu(x), nn.softsign(x), nn.softplus(x), nn.gelu(x), nn.silu(x), tf.tanh(x)


@case(X)
def rare_ops(x):
    pair = tf.cast(tf.abs(tf.stack([x, x * 2])) * 10, tf.uint8)
    product = tf.raw_ops.BatchMatMulV3(x=pair, y=pair, Tout=tf.int32, adj_y=True)
    return tf.math.xlog1py(tf.nn.relu(x), tf.sign(x)), tf.math.rint(x * 2), product


@case(X)
def waves(x):
    return tf.sin(x) + tf.cos(x), tf.nn.leaky_relu(x, 0.1)


@case(X)
def layer_norm(x):
    mean, variance = tf.nn.moments(x, [1], keepdims=True)
    return tf.stop_gradient((x - mean) * tf.math.rsqrt(variance + 1e-5)), tf.reduce_logsumexp(x, 1)


@case(X)
def attention(x):
    batch = tf.stack([x, x * 2])
    return tf.nn.softmax(tf.matmul(batch, batch, transpose_b=True)) @ batch


@case(IDS)
def embedding(ids):
    return tf.nn.embedding_lookup(W2, ids), tf.gather(TABLE, ids), tf.gather_nd(W1, [[0, 1], [3, 2]])


@case(X)
def old_ops(x):
    raw = tf.raw_ops
    chosen = raw.Select(condition=x[:, 0] > 0, x=x, y=raw.Add(x=x, y=x))
    return raw.Concat(concat_dim=1, values=[chosen, tf.add_n([x, x, x])]), raw.Gather(params=x, indices=[1, 1])


@case(IDS)
def integers(ids):
    return tf.raw_ops.Div(x=ids - 3, y=2), tf.reduce_mean(-ids), ids // 2, ids % 3, ids / 2, tf.bitwise.invert(ids)


@case(X)
def guarded_arithmetic(x):
    y = tf.nn.relu(x)
    return tf.math.divide_no_nan(x, y), tf.math.xlogy(y, y), tf.math.multiply_no_nan(1 / y, y), tf.math.xdivy(y, y)


@case(X)
def slices(x):
    return x[1:, ::-1], x[..., None, -1], tf.squeeze(x[:1], 0), tf.transpose(x), tf.reshape(x, [-1, 2]), tf.rank(x)


@case(X)
def splits(x):
    return *tf.split(x, 2, 1), *tf.split(x, [1, -1, 2]), *tf.split(x, [3, 1], -1), *tf.unstack(x, axis=1)


@case(X)
def padding(x):
    return tf.pad(x, [[1, 0], [0, 2]], constant_values=7), tf.tile(x, [2, 1]), tf.roll(x, 1, 0), tf.ones_like(x)


@case(X)
def ranking(x):
    return *tf.math.top_k(x, 2), tf.argmax(x, 1), tf.sort(x), tf.argsort(x[0])


@case(IDS)
def distinct(ids):
    return *tf.unique_with_counts(ids), tf.where(ids > 1), tf.one_hot(ids, 5)


@case(V)
def masking(v):
    return tf.boolean_mask(v, v > 0), tf.where(v > 0, v, 0.0), tf.clip_by_value(v, -0.5, 0.5)


@case(V, IDS)
def segments(v, ids):
    return tf.math.unsorted_segment_sum(v, ids, 5), tf.math.unsorted_segment_mean(v, ids, 5), tf.math.bincount(ids)


@case(V, IDS)
def scatters(v, ids):
    return tf.scatter_nd(ids[:, None], v, [5]), tf.tensor_scatter_nd_max(tf.zeros(5), ids[:, None], v)


@case(V, SEED)
def resampling(v, seed):
    return tf.searchsorted(tf.cumsum(tf.nn.softmax(v)), tf.random.stateless_uniform([20], seed))


@case(SEED)
def stateless_draws(seed):
    seeds = tf.random.split(seed, 4)
    return (
        tf.random.stateless_normal([3, 2], seeds[0], 1.0, 2.0),
        tf.random.stateless_truncated_normal([9], seeds[1]),
        tf.random.stateless_uniform([9], seeds[2], 0, 10, tf.int32),
        tf.random.experimental.stateless_shuffle(tf.range(9), seeds[3]),
    )


@case(X)
def stateful_draws(x):
    return (
        tf.random.uniform([4], seed=1),
        tf.random.normal([4], seed=2),
        tf.random.truncated_normal([4], seed=3),
        tf.random.uniform([4], 0, 9, tf.int32, seed=4),
        tf.random.shuffle(x, seed=5),
        tf.random.categorical(x, 3, seed=6),
    )


@case(X)
def calls(x):
    inner = tf.function(lambda a, b: (a * b, a @ W1))
    outer = tf.function(lambda a: inner(a, a + 1)[0] - inner(a, a)[0])
    return outer(x), inner(x, 2 * x)[1]


@case(V, N)
def branches(v, n):
    return tf.cond(n < 3, lambda: (v[n + 100], v), lambda: (v[n], v[:2] * 2))


@case(V, N)
def nested_branches(v, n):
    def inner():
        return tf.cond(v[0] > 100, lambda: v + 1, lambda: tf.ones(7))

    return tf.cond(n > 3, inner, lambda: v * 2)


@case(V, N)
def counted_loop(v, n):
    return tf.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, s * 0.5 + v), (2, v))


@case(V, N)
def loop_of_no_rounds(v, n):
    counted = tf.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, s + 1), (9, v))
    return *counted, *tf.while_loop(lambda s: s[0] > 100, lambda s: (s + 1,), (v,))


@case(N)
def collatz(n):
    def step(at, count):
        return tf.cond(at % 2 == 0, lambda: at // 2, lambda: 3 * at + 1), count + 1

    return tf.while_loop(lambda at, count: at != 1, step, (n + 21, 0))


@case(N)
def swapping(n):
    return tf.while_loop(lambda a, b: a < 100 * n, lambda a, b: (b, a + b), (0, 1), maximum_iterations=12)


@case(V, N)
def nested_loops(v, n):
    def outer(i, s):
        return i + 1, tf.while_loop(lambda j, t: j < i, lambda j, t: (j + 1, t * 0.9 + v), (0, s))[1]

    return tf.while_loop(lambda i, s: i < n, outer, (0, v))[1]


@case(N, SEED)
def walk(n, seed):
    def step(i, at, path):
        at += tf.random.stateless_normal([3], tf.random.fold_in(seed, i))
        return i + 1, at, path.write(i, at)

    return tf.while_loop(lambda i, *_: i < n, step, (0, tf.zeros(3), tf.TensorArray(tf.float32, n)))[2].stack()


@case(N)
def stateful_walk(n):
    return tf.while_loop(lambda i, _: i < n, lambda i, s: (i + 1, s + tf.random.uniform([2], seed=1)), (0, tf.zeros(2)))


@case(N)
def growing_array(n):
    def step(i, kept):
        return i + 2, kept.write(i, i * i).write(i + 1, -i)

    return tf.while_loop(lambda i, _: i < n, step, (0, tf.TensorArray(tf.int32, 0, dynamic_size=True)))[1].stack()


@case(V, N)
def array_in_open_loops(v, n):
    def run(limit):
        def step(i, s, kept):
            return i + 1, s * 2, kept.write(i, s[:width])

        first = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[None]).write(0, v[:width])
        return tf.while_loop(lambda i, s, _: tf.reduce_max(s) < limit, step, (1, tf.abs(v), first))[2].stack()

    width = n - 3
    return run(1000.0), run(0.0)


@case(N)
def array_written_in_a_branch(n):
    def step(i, kept):
        return i + 1, tf.cond(i % 2 == 0, lambda: kept.write(i, [i, i]), lambda: kept)

    return tf.while_loop(lambda i, _: i < n, step, (0, tf.TensorArray(tf.int32, n, element_shape=[2])))[1].stack()


@case(N)
def array_read_and_written(n):
    def step(i, kept):
        return i + 1, kept.write(i, kept.read(i - 1) + kept.read(i - 2))

    first = tf.TensorArray(tf.int32, n + 2, clear_after_read=False).write(0, 1).write(1, 1)
    kept = tf.while_loop(lambda i, _: i < n, step, (2, first))[1]
    return kept.stack(), kept.size(), kept.gather([3, 1])


@case(X)
def scan_and_map(x):
    return tf.scan(lambda total, row: tf.tanh(total + row), x), tf.map_fn(lambda row: tf.reduce_max(row), x)


@case(V, N)
def assertions(v, n):
    tf.debugging.assert_positive(n)
    return tf.ensure_shape(tf.debugging.check_numerics(v, "v"), [7]) * 2
