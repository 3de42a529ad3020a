"""Whole jobs: the example graphs, beside the same job in each peer."""

from pathlib import Path

import numpy as np

from benchmarks.case import Graph, Op, Work, case, jax, jnp, tf, torch

EXAMPLES = Path(__file__).parents[2] / "examples"
SEED = np.array([1, 2])
TEMPERATURE, TOP_P = 0.8, 0.9


def example(name: str, **feeds: object) -> Graph:
    return Graph(EXAMPLES / f"{name}.yaml", feeds)


def numpy_draw(weights, rng):
    """One class for each row of weights."""
    cdf = weights.cumsum(-1)
    return (cdf < rng.random((len(cdf), 1), np.float32) * cdf[:, -1:]).sum(-1, keepdims=True)


def torch_draw(weights):
    cdf = weights.cumsum(-1)
    return torch.searchsorted(cdf, torch.rand(len(cdf), 1) * cdf[:, -1:])


def jax_draw(key, weights):
    cdf = weights.cumsum(-1)
    return (cdf < jax.random.uniform(key, (len(cdf), 1)) * cdf[:, -1:]).sum(-1, keepdims=True, dtype=np.int32)


@case("graph/token-sampling", (32, 128256), target=4, group="pipelines", largest=10**7)
def token_sampling(rng: np.random.Generator, batch: int, vocabulary: int) -> Work:
    logits, k = 2 * rng.standard_normal((batch, vocabulary), np.float32), min(50, vocabulary)

    # The peers take the top k first, which spares them dividing the rest.
    def with_numpy(logits, rng):
        indices = np.argpartition(logits, -k)[:, -k:]
        values = np.take_along_axis(logits, indices, 1)
        order = np.argsort(-values)
        weights = np.exp((np.take_along_axis(values, order, 1) - values.max(1, keepdims=True)) / TEMPERATURE)
        weights *= weights.cumsum(1) - weights < TOP_P * weights.sum(1, keepdims=True)
        return np.take_along_axis(indices, np.take_along_axis(order, numpy_draw(weights, rng), 1), 1)

    def with_torch(logits):
        values, indices = logits.topk(k)
        weights = (values / TEMPERATURE).softmax(1)
        return indices.gather(1, torch_draw(weights * (weights.cumsum(1) - weights < TOP_P)))

    def with_jax(key, logits):
        values, indices = jax.lax.top_k(logits, k)
        weights = jax.nn.softmax(values / TEMPERATURE)
        return jnp.take_along_axis(indices, jax_draw(key, weights * (weights.cumsum(1) - weights < TOP_P)), 1)

    def with_tensorflow(logits):
        values, indices = tf.math.top_k(logits, k)
        kept = tf.cumsum(tf.nn.softmax(values / TEMPERATURE), 1, exclusive=True) < TOP_P
        return tf.gather(indices, tf.random.categorical(tf.where(kept, values / TEMPERATURE, -np.inf), 1), batch_dims=1)

    constants = {"k": [k], "axis": 1, "heat": np.float32(TEMPERATURE), "p": np.float32(TOP_P)}
    return Work(
        example("token_sampling", logits=logits, seed=SEED, top_k=k),
        {"logits": logits, "never": np.float32(-np.inf), **constants},
        numpy=with_numpy,
        torch=with_torch,
        jax=with_jax,
        tensorflow=with_tensorflow,
        onnxruntime="""
            values, indices = TopK(logits, k)
            scaled = Div(values, heat)
            weights = Softmax(scaled)
            above = CumSum<exclusive=1>(weights, axis)
            kept = Less(above, p)
            masked = Where(kept, scaled, never)
            choice = Multinomial(masked)
            token = GatherElements<axis=1>(indices, choice)""",
        same="moments",
    )


@case("graph/top-p-alone", (8, 128256), target=10, group="pipelines", largest=10**7)
def top_p_alone(rng: np.random.Generator, batch: int, vocabulary: int) -> Work:
    logits = 2 * rng.standard_normal((batch, vocabulary), np.float32)

    def with_numpy(logits, rng):
        weights = np.exp(logits - logits.max(1, keepdims=True))
        ranked = np.sort(weights)[:, ::-1]
        cdf = ranked.cumsum(1)
        tokens = np.empty((batch, 1), np.int64)
        for row in range(batch):
            mass = cdf[row, cdf[row].searchsorted(TOP_P * cdf[row, -1])]
            drawn = ranked[row, cdf[row].searchsorted(rng.random(dtype=np.float32) * mass)]
            tokens[row] = (weights[row] == drawn).argmax()
        return tokens

    def with_torch(logits):
        weights, order = logits.softmax(1).sort(descending=True)
        return order.gather(1, torch_draw(weights * (weights.cumsum(1) - weights < TOP_P)))

    def with_jax(key, logits):
        ranked = -jnp.sort(-jax.nn.softmax(logits))
        drawn = jnp.take_along_axis(ranked, jax_draw(key, ranked * (ranked.cumsum(1) - ranked < TOP_P)), 1)
        return (jax.nn.softmax(logits) == drawn).argmax(1)

    return Work(
        Op("SampleLogits", logits, SEED, None, None, TOP_P),
        {"logits": logits},
        numpy=with_numpy,
        torch=with_torch,
        jax=with_jax,
        same="moments",
        exps=logits.size,
    )


@case("graph/bootstrap", (2000, 5000), target=6, group="pipelines")
def bootstrap(rng: np.random.Generator, resamples: int, n: int) -> Work:
    data, shape = rng.standard_normal(n, np.float32), (resamples, n)

    def with_torch(data):
        return data.index_select(0, torch.randint(n, (resamples * n,), dtype=torch.int32)).view(shape).mean(1)

    return Work(
        example("bootstrap", data=data, seed=SEED, resamples=resamples),
        {"data": data},
        numpy=lambda data, rng: data.take(rng.integers(n, size=shape, dtype=np.int32)).mean(1),
        torch=[with_torch, lambda data: data.take(torch.randint(n, shape)).mean(1)],
        jax=lambda key, data: data[jax.random.bits(key, shape) % n].mean(1),
        tensorflow=lambda data: tf.reduce_mean(tf.gather(data, tf.random.uniform(shape, 0, n, tf.int32)), 1),
        same="moments",
        words=resamples * n,
    )


@case("graph/particle-step", 10**6, target=2, group="pipelines", largest=10**7)
def particle_step(rng: np.random.Generator, n: int) -> Work:
    cloud = rng.standard_normal(n, np.float32)

    def with_numpy(cloud, rng):
        moved = cloud + 0.5 * rng.standard_normal(n, np.float32)
        log_weights = -0.5 * (moved - 1) ** 2
        cdf = np.exp(log_weights - log_weights.max()).cumsum(dtype=np.float64)
        return moved[cdf.searchsorted(rng.random(n) * cdf[-1])]

    def with_torch(cloud):
        moved = cloud + 0.5 * torch.randn(n)
        cdf = (-0.5 * (moved - 1) ** 2).softmax(0).cumsum(0)
        return moved[torch.searchsorted(cdf, torch.rand(n) * cdf[-1])]

    def with_jax(key, cloud):
        motion, resampling = jax.random.split(key)
        moved = cloud + 0.5 * jax.random.normal(motion, (n,))
        cdf = jax.nn.softmax(-0.5 * (moved - 1) ** 2).cumsum()
        return moved[jnp.searchsorted(cdf, jax.random.uniform(resampling, (n,)) * cdf[-1])]

    return Work(
        example("particle_step", cloud=cloud, observation=1.0, seed=SEED),
        {"cloud": cloud},
        numpy=with_numpy,
        torch=with_torch,
        jax=with_jax,
        same="moments",
        words=3 * n,
        exps=n,
    )


@case("graph/message-passing", (10**6, 32), target=6, group="pipelines")
def message_passing(rng: np.random.Generator, edges: int, width: int) -> Work:
    nodes = edges // 10 + 1
    features = rng.standard_normal((nodes, width), np.float32)
    senders, receivers = rng.integers(nodes, size=(2, edges), dtype=np.int32)

    def with_scatter_add(x, senders, long_receivers):
        return torch.zeros_like(x).scatter_add_(
            0, long_receivers[:, None].expand(-1, width), x.index_select(0, senders)
        )

    return Work(
        example("message_passing", features=features, senders=senders, receivers=receivers),
        {"x": features, "senders": senders, "receivers": receivers, "long_receivers": receivers.astype(np.int64)},
        torch=[
            with_scatter_add,
            lambda x, senders, receivers: torch.zeros_like(x).index_add_(0, receivers, x.index_select(0, senders)),
        ],
        jax=lambda x, senders, receivers: jax.ops.segment_sum(x[senders], receivers, nodes),
        tensorflow=lambda x, senders, receivers: tf.math.unsorted_segment_sum(tf.gather(x, senders), receivers, nodes),
    )


@case("graph/markov-chain", (64, 2000), target=3, group="pipelines", states=16)
def markov_chain(rng: np.random.Generator, walkers: int, steps: int, states: int) -> Work:
    transitions = rng.dirichlet(np.ones(states), states).astype(np.float32)
    start = rng.integers(states, size=walkers, dtype=np.int32)

    # As in the graph, each step gathers the walkers' rows and draws from them with fresh random numbers.
    def with_numpy(transitions, start, rng):
        at, path = start, []
        for _ in range(steps):
            path.append(at := numpy_draw(transitions[at], rng)[:, 0])
        return at, np.bincount(np.concatenate(path), minlength=states)

    def with_torch(transitions, start):
        at, path = start, []
        for _ in range(steps):
            path.append(at := torch_draw(transitions.index_select(0, at)).view(-1))
        return at, torch.cat(path).bincount(minlength=states)

    def scanned(draw):
        def with_jax(key, transitions, start):
            def step(at, key):
                at = draw(key, transitions, at)
                return at, at

            at, path = jax.lax.scan(step, start, jax.random.split(key, steps))
            return at, jnp.bincount(path.ravel(), length=states)

        return with_jax

    return Work(
        example("markov_chain", transitions=transitions, start=start, steps=steps, seed=SEED),
        {"transitions": transitions, "start": start},
        numpy=with_numpy,
        torch=with_torch,
        jax=[
            scanned(lambda key, transitions, at: jax_draw(key, transitions[at])[:, 0]),
            scanned(lambda key, transitions, at: jax.random.categorical(key, jnp.log(transitions)[at])),
        ],
        same="moments",
    )
