"""Ordinary jobs, beside what people turn to for speed: Numba, JAX, SciPy and scikit-learn."""

from pathlib import Path

import numpy as np

from benchmarks.case import Graph, LazyModule, Work, case, jax, jnp

loops, sparse, cluster = map(LazyModule, ["benchmarks.jobs.with_numba", "scipy.sparse", "sklearn.cluster"])


def job(name: str, **feeds: object) -> Graph:
    return Graph(Path(__file__).parents[1] / f"jobs/{name}.yaml", feeds)


def scan(step, first, key, steps):
    """With a key for each step."""
    return jax.lax.scan(step, first, jax.random.split(key, steps))


@case("job/barrier-option", 10**6, target=14, group="jobs", largest=10**7, steps=50)
def barrier(rng: np.random.Generator, paths: int, steps: int) -> Work:
    def with_jax(key):
        def step(carry, key):
            price = carry[0] * jnp.exp(0.03 / steps + 0.2 * steps**-0.5 * jax.random.normal(key, [paths]))
            return (price, jnp.maximum(carry[1], price)), None

        (price, highest), _ = scan(step, (jnp.full(paths, 100.0),) * 2, key, steps)
        return jnp.where(highest < 130, jnp.maximum(price - 100, 0), 0)

    graph = job("barrier", paths=paths, steps=steps, seed=1)
    return Work(graph, jax=with_jax, numba=lambda: loops.barrier(paths, steps), same="moments")


@case("job/heston", 10**6, target=14, group="jobs", largest=10**7, steps=50)
def heston(rng: np.random.Generator, paths: int, steps: int) -> Work:
    def with_jax(key):
        def step(carry, key):
            (log_price, variance), (z, other) = carry, jax.random.normal(key, [2, paths])
            v = jnp.maximum(variance, 0)
            spread = jnp.sqrt(v / steps)
            variance += 1.5 * (0.04 - v) / steps + 0.3 * spread * (-0.7 * z + 0.714 * other)
            return (log_price + (0.03 - 0.5 * v) / steps + spread * z, variance), None

        (log_price, _), _ = scan(step, (jnp.zeros(paths), jnp.full(paths, 0.04)), key, steps)
        return jnp.maximum(100 * jnp.exp(log_price) - 100, 0)

    graph = job("heston", paths=paths, steps=steps, seed=1)
    return Work(graph, jax=with_jax, numba=lambda: loops.heston(paths, steps), same="moments")


@case("job/random-points", 10**7, target=20, group="jobs")
def points(rng: np.random.Generator, n: int) -> Work:
    return Work(
        job("points", n=n, seed=1),
        jax=lambda key: 4 * ((jax.random.uniform(key, [2, n]) ** 2).sum(0) < 1).mean(),
        numba=lambda: loops.points(n),
        same="values" if n >= 10**7 else "size",
    )


@case("job/metropolis-many-chains", 4000, target=15, group="jobs", largest=10**5, steps=2000)
@case("job/metropolis-few-chains", 4, target=1, group="jobs", largest=10**3, steps=10**5)
def metropolis(rng: np.random.Generator, chains: int, steps: int) -> Work:
    def step(carry, draws):
        (x, energy), (z, u) = carry, draws
        proposal = x + 1.5 * z
        accept = jnp.log(u) < energy - 0.25 * proposal**4
        return (jnp.where(accept, proposal, x), jnp.where(accept, 0.25 * proposal**4, energy)), x

    def draw(key, shape):
        one, other = jax.random.split(key)
        return jax.random.normal(one, shape), jax.random.uniform(other, shape)

    def first():
        return jnp.zeros(chains), jnp.zeros(chains)

    return Work(
        job("metropolis", chains=chains, steps=(steps := min(steps, 10**7 // chains)), seed=1),
        jax=[
            lambda key: jax.lax.scan(step, first(), draw(key, [steps, chains]))[1],
            lambda key: scan(lambda carry, key: step(carry, draw(key, [chains])), first(), key, steps)[1],
        ],
        numba=lambda: loops.metropolis(chains, steps),
        same="moments",
    )


@case("job/random-walks", 10**5, target=4, group="jobs", largest=10**7, steps=30)
def random_walks(rng: np.random.Generator, n: int, steps: int) -> Work:
    degrees = rng.integers(1, 20, n, np.int32)
    offsets = np.append(0, degrees.cumsum()).astype(np.int32)
    feeds = {"offsets": offsets, "degrees": degrees, "targets": rng.integers(0, n, offsets[-1], np.int32)}

    def with_jax(key, offsets, degrees, targets):
        def step(at, key):
            return targets[offsets[at] + (jax.random.uniform(key, [n]) * degrees[at]).astype(np.int32)], None

        return scan(step, jnp.arange(n), key, steps)[0]

    return Work(
        job("random_walks", **feeds, steps=steps, seed=1),
        feeds,
        jax=with_jax,
        numba=lambda offsets, degrees, targets: loops.random_walks(offsets, degrees, targets, steps),
        same="moments",
    )


@case("job/pagerank", 2 * 10**6, group="jobs", largest=10**7, rounds=20)
def pagerank(rng: np.random.Generator, edges: int, rounds: int) -> Work:
    n = edges // 10 + 1
    source, target = rng.integers(0, n, (2, edges), np.int32)
    feeds = {"source": source, "target": target, "degree": np.bincount(source, minlength=n).clip(1).astype(np.float32)}

    def with_scipy(source, target, degree):
        links, rank = sparse.coo_array((1 / degree[source], (target, source)), (n, n)), np.full(n, 1 / n, np.float32)
        for _ in range(rounds):
            rank = 0.15 / n + 0.85 * (links @ rank)
        return rank

    def with_jax(source, target, degree):
        def step(_, rank):
            return 0.15 / n + 0.85 * jax.ops.segment_sum((rank / degree)[source], target, n)

        return jax.lax.fori_loop(0, rounds, step, jnp.full(n, 1 / n))

    return Work(
        job("pagerank", **feeds, rounds=rounds),
        feeds,
        jax=with_jax,
        scipy=with_scipy,
        numba=lambda source, target, degree: loops.pagerank(source, target, degree, rounds),
    )


@case("job/graph-attention", 10**6, group="jobs", largest=10**7, width=32)
def attention(rng: np.random.Generator, edges: int, width: int) -> Work:
    n = edges // 10 + 1
    source, target = rng.integers(0, n, (2, edges), np.int32)
    feeds = {"x": rng.standard_normal((n, width), np.float32), "source": source, "target": target}

    def with_jax(x, source, target):
        score = (x[source] * x[target]).sum(1) * width**-0.5
        weight = jnp.exp(score - jax.ops.segment_max(score, target, n)[target])
        share = weight / jax.ops.segment_sum(weight, target, n)[target]
        return jax.ops.segment_sum(x[source] * share[:, None], target, n)

    return Work(
        job("attention", **feeds),
        feeds,
        jax=with_jax,
        numba=lambda x, source, target: loops.attention(x, source, target),
    )


@case("job/k-means", 10**5, target=3, group="jobs", largest=10**6, width=8, k=16, rounds=10)
def k_means(rng: np.random.Generator, n: int, width: int, k: int, rounds: int) -> Work:
    """The clusters overlap, so that no library stops early."""
    first = rng.standard_normal((k, width), np.float32)
    feeds = {"points": first[np.arange(n + k) % k] + rng.standard_normal((n + k, width), np.float32), "first": first}

    def with_jax(points, first):
        def step(_, centres):
            nearest = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
            return jax.ops.segment_sum(points, nearest, k) / jnp.bincount(nearest, length=k)[:, None]

        return jax.lax.fori_loop(0, rounds, step, first)

    def with_sklearn(points, first):
        return cluster.KMeans(k, init=first, n_init=1, max_iter=rounds, tol=0).fit(points).cluster_centers_

    return Work(
        job("k_means", **feeds, rounds=rounds),
        feeds,
        jax=with_jax,
        sklearn=with_sklearn,
        numba=lambda points, first: loops.k_means(points, first, rounds),
    )


def hidden_markov_model(rng: np.random.Generator, states: int, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    moves, emits = (np.log(rng.dirichlet(np.ones(width), states)).astype(np.float32) for width in (states, 20))
    return {"moves": moves, "emits": emits.T.copy(), "seen": rng.integers(0, 20, shape, np.int32)}


@case("job/hmm-forward", 500, target=3, group="jobs", largest=10**4, states=16, steps=200)
def hmm_forward(rng: np.random.Generator, n: int, states: int, steps: int) -> Work:
    feeds = hidden_markov_model(rng, states, (steps, n))

    def with_jax(moves, emits, seen):
        def step(alpha, symbols):
            return jax.nn.logsumexp(alpha[:, :, None] + moves, 1) + emits[symbols], None

        return jax.nn.logsumexp(jax.lax.scan(step, jnp.full((n, states), -np.log(states), np.float32), seen)[0], 1)

    return Work(
        job("hmm_forward", **feeds),
        feeds,
        jax=with_jax,
        numba=lambda moves, emits, seen: loops.hmm_forward(moves, emits, seen),
    )


@case("job/bootstrap-correlation", (5000, 2000), target=3, group="jobs", largest=10**8)
def correlation(rng: np.random.Generator, resamples: int, n: int) -> Work:
    x, noise = rng.standard_normal((2, n + 8), np.float32)
    feeds = {"x": x, "y": x + noise}

    def with_jax(key, x, y):
        picks = jax.random.randint(key, [resamples, len(x)], 0, len(x))
        a, b = (each[picks] - each[picks].mean(1, keepdims=True) for each in (x, y))
        return (a * b).sum(1) / jnp.sqrt((a * a).sum(1) * (b * b).sum(1))

    return Work(
        job("correlation", **feeds, resamples=resamples, seed=1),
        feeds,
        jax=with_jax,
        numba=lambda x, y: loops.correlation(x, y, resamples),
        same="moments",
    )


@case("job/table-updates", 10**5, target=1, group="jobs", largest=10**6, width=64, few=32, rounds=5000)
def table_updates(rng: np.random.Generator, n: int, width: int, few: int, rounds: int) -> Work:
    picks = np.array([rng.choice(n + few, few, replace=False) for _ in range(rounds)], np.int32)
    feeds = {"first": rng.random((n + few, width), np.float32), "picks": picks}

    def with_jax(first, picks):
        return jax.lax.scan(lambda table, rows: (table.at[rows].add(0.1 * (1 - table[rows])), None), first, picks)[0]

    return Work(
        job("table_updates", **feeds), feeds, jax=with_jax, numba=lambda first, picks: loops.table_updates(first, picks)
    )


# One scalar chain is where an interpreter does worst, so these two need only come within three times Numba's time.
@case("chain/gillespie", 10**5, target=0.33, largest=10**7)
def gillespie(rng: np.random.Generator, events: int) -> Work:
    return Work(job("gillespie", events=events, seed=1), numba=lambda: loops.gillespie(events), same="moments")


@case("chain/viterbi", 10**4, target=0.33, largest=10**6, states=16)
def viterbi(rng: np.random.Generator, steps: int, states: int) -> Work:
    feeds = hidden_markov_model(rng, states, (steps,))
    return Work(job("viterbi", **feeds), feeds, numba=lambda moves, emits, seen: loops.viterbi(moves, emits, seen))
