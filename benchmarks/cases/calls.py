"""Fixed costs: of one op call, of a node in a graph, and of a batch size that never stays the same."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from benchmarks.case import Graph, Op, Work, case, graphop, jax, jnp, tf, torch
from benchmarks.cases.pipelines import EXAMPLES, SEED, numpy_draw, torch_draw


@case("call/bincount", 10, largest=10**3)
def bincount(rng: np.random.Generator, n: int) -> Work:
    values = rng.integers(8, size=n, dtype=np.int32)
    return Work(
        Op("Bincount", values, 8),
        {"x": values},
        numpy=lambda x: np.bincount(x, minlength=8),
        torch=lambda x: torch.bincount(x, minlength=8),
        jax=lambda x: jnp.bincount(x, length=8),
        tensorflow=lambda x: tf.math.bincount(x, minlength=8),
        against="torch",
    )


@case("call/multinomial", 10, largest=10**3)
def multinomial(rng: np.random.Generator, classes: int) -> Work:
    logits = rng.standard_normal((1, classes), np.float32)

    def inverse_cdf(logits, rng):
        cdf = np.exp(logits[0] - logits.max()).cumsum()
        return cdf.searchsorted(rng.random() * cdf[-1])

    return Work(
        Op("StatelessMultinomial", logits, 1, np.array([1, 2])),
        {"logits": logits},
        numpy=[inverse_cdf, lambda logits, rng: (logits + rng.gumbel(size=classes)).argmax()],
        torch=lambda logits: torch.multinomial(logits.softmax(-1), 1),
        jax=lambda key, logits: jax.random.categorical(key, logits),
        tensorflow=lambda logits: tf.raw_ops.Multinomial(logits=logits, num_samples=1),
        onnxruntime="y = Multinomial<sample_size=1>(logits)",
        same="moments",
        against="torch",
    )


@case("call/top-k", 10, largest=10**3)
def top_k(rng: np.random.Generator, n: int) -> Work:
    x, k = rng.standard_normal(n, np.float32), min(n, 3)
    return Work(
        Op("TopKV2", x, k),
        {"x": x, "k": [k]},
        torch=lambda x: torch.topk(x, k),
        jax=lambda x: jax.lax.top_k(x, k),
        tensorflow=lambda x: tf.raw_ops.TopKV2(input=x, k=k),
        onnxruntime="values, indices = TopK(x, k)",
        against="torch",
    )


def chain_text(nodes: int) -> str:
    """A graph that multiplies and adds by turns."""
    lines = [f"  x{i + 1}: x{i} {'+ b' if i % 2 else '* a'}" for i in range(nodes)]
    inputs = [f"  {name}: float32[n]" for name in ["x0", "a", "b"]]
    return "\n".join(["graph: chain", "inputs:", *inputs, "nodes:", *lines, f"outputs: [x{nodes}]"])


@case("call/chain-of-600-nodes", 8, largest=10**6, nodes=600)
def chain(rng: np.random.Generator, n: int, nodes: int) -> Work:
    feeds = {name: rng.random(n, np.float32) for name in ["x0", "a", "b"]}

    def with_operators(x0, a, b):
        for _ in range(nodes // 2):
            x0 = x0 * a + b
        return x0

    return Work(
        Graph(chain_text(nodes), feeds),
        feeds,
        numpy=with_operators,
        torch=with_operators,
        jax=with_operators,
        onnxruntime="\n".join(f"x{i + 1} = {f'Add(x{i}, b)' if i % 2 else f'Mul(x{i}, a)'}" for i in range(nodes)),
    )


@case("call/fixed-batch", 18, largest=10**5, batches=[32] * 63)
@case("call/changing-batch", 18, largest=10**5, batches=range(1, 64))
def batches_of_actions(rng: np.random.Generator, actions: int, batches: Sequence[int]) -> Work:
    """63 runs on the same number of rows in all. JAX would compile again for each size, so it stays out."""
    logits = rng.standard_normal((max(batches), actions), np.float32)
    legal = (rng.random(logits.shape) < 0.7) | (np.arange(actions) == 0)
    graph = cache(lambda: graphop.load(EXAMPLES / "masked_actions.yaml"))

    def with_numpy(logits, legal, rng):
        masked = np.where(legal, logits, -np.inf)
        weights = np.exp(masked - masked.max(1, keepdims=True))
        action = numpy_draw(weights, rng)
        return action, np.log(np.take_along_axis(weights, action, 1)[:, 0] / weights.sum(1))

    def with_torch(logits, legal):
        weights = logits.where(legal, -np.inf).softmax(1)
        action = torch_draw(weights)
        return action, weights.gather(1, action).log()

    return Work(
        lambda logits, legal: [graph()(logits=logits[:n], legal=legal[:n], seed=SEED) for n in batches],
        {"logits": logits, "legal": legal},
        numpy=lambda logits, legal, rng: [with_numpy(logits[:n], legal[:n], rng) for n in batches],
        torch=lambda logits, legal: [with_torch(logits[:n], legal[:n]) for n in batches],
        same="moments",
    )
