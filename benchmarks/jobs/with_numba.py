"""The jobs as Numba's users would tune them: fused by hand, in parallel, with fast math and Numba's own generator."""

import numba
import numpy as np
from numba import prange

parallel = numba.njit(parallel=True, fastmath=True)
serial = numba.njit(fastmath=True)
f32 = np.float32


@parallel
def barrier(paths, steps):
    payoff, drift, spread = np.empty(paths, f32), 0.03 / steps, 0.2 / np.sqrt(steps)
    for path in prange(paths):
        price = highest = f32(100)
        for _ in range(steps):
            price *= np.exp(f32(drift + spread * np.random.standard_normal()))
            highest = max(highest, price)
        payoff[path] = max(price - 100, 0) if highest < 130 else 0
    return payoff


@parallel
def heston(paths, steps):
    payoff, dt = np.empty(paths, f32), 1 / steps
    for path in prange(paths):
        log_price, variance = 0.0, 0.04
        for _ in range(steps):
            z, v = np.random.standard_normal(), max(variance, 0)
            w, spread = -0.7 * z + 0.714 * np.random.standard_normal(), np.sqrt(v * dt)
            log_price += (0.03 - 0.5 * v) * dt + spread * z
            variance += 1.5 * (0.04 - v) * dt + 0.3 * spread * w
        payoff[path] = max(100 * np.exp(log_price) - 100, 0)
    return payoff


@parallel
def points(n):
    inside = 0
    for _ in prange(n):
        x, y = np.random.random(), np.random.random()
        inside += x * x + y * y < 1
    return 4 * inside / n


@parallel
def metropolis(chains, steps):
    states = np.empty((chains, steps), f32)
    for chain in prange(chains):
        x = energy = 0.0
        for step in range(steps):
            states[chain, step] = x
            proposal = x + 1.5 * np.random.standard_normal()
            proposed_energy = 0.25 * proposal**4
            if np.log(np.random.random()) < energy - proposed_energy:
                x, energy = proposal, proposed_energy
    return states


@parallel
def random_walks(offsets, degrees, targets, steps):
    """A block of walks goes step by step, so that their cache misses overlap."""
    at = np.arange(len(degrees), dtype=np.int32)
    for block in prange((len(at) + 255) // 256):
        for _ in range(steps):
            for walk in range(256 * block, min(256 * block + 256, len(at))):
                at[walk] = targets[offsets[at[walk]] + int(np.random.random() * degrees[at[walk]])]
    return at


@parallel
def pagerank(source, target, degree, rounds):
    n, threads = len(degree), numba.get_num_threads()
    rank, sums = np.full(n, 1 / n, f32), np.empty((threads, n), f32)
    for _ in range(rounds):
        share = rank / degree
        for thread in prange(threads):
            own = sums[thread]
            own[:] = 0
            for edge in range(len(source) * thread // threads, len(source) * (thread + 1) // threads):
                own[np.uint32(target[edge])] += share[np.uint32(source[edge])]
        for node in prange(n):
            rank[node] = 0.15 / n + 0.85 * sums[:, node].sum()
    return rank


@parallel
def attention(x, source, target):
    (n, width), threads = x.shape, numba.get_num_threads()
    score = np.empty(len(source), f32)
    for edge in prange(len(source)):
        one, other, total = x[source[edge]], x[target[edge]], f32(0)
        for column in range(width):
            total += one[column] * other[column]
        score[edge] = total * f32(width**-0.5)
    top, totals = np.full(n, -3e38, f32), np.zeros(n, f32)
    for edge in range(len(source)):
        top[target[edge]] = max(top[target[edge]], score[edge])
    for edge in prange(len(source)):
        score[edge] = np.exp(score[edge] - top[target[edge]])
    y = np.zeros((n, width), f32)
    for thread in prange(threads):
        low, high = n * thread // threads, n * (thread + 1) // threads
        for edge in range(len(source)):
            if low <= target[edge] < high:
                row, into, weight = x[source[edge]], y[target[edge]], score[edge]
                totals[target[edge]] += weight
                for column in range(width):
                    into[column] += weight * row[column]
        for node in range(low, high):
            y[node] /= max(totals[node], f32(1e-30))
    return y


@parallel
def k_means(points, first, rounds):
    (n, width), k, threads = points.shape, len(first), numba.get_num_threads()
    centres = first.copy()
    for _ in range(rounds):
        sums, counts = np.zeros((threads, k, width)), np.zeros((threads, k + 16))
        for thread in prange(threads):
            for point in range(n * thread // threads, n * (thread + 1) // threads):
                nearest, least = 0, f32(3e38)
                for centre in range(k):
                    distance = f32(0)
                    for column in range(width):
                        distance += (points[point, column] - centres[centre, column]) ** 2
                    if distance < least:
                        nearest, least = centre, distance
                counts[thread, nearest] += 1
                for column in range(width):
                    sums[thread, nearest, column] += points[point, column]
        for centre in range(k):
            for column in range(width):
                centres[centre, column] = sums[:, centre, column].sum() / max(counts[:, centre].sum(), 1)
    return centres


@parallel
def hmm_forward(moves, emits, seen):
    (steps, n), states = seen.shape, len(moves)
    likelihood, into = np.empty(n, f32), moves.T.copy()
    for sequence in prange(n):
        alpha, following = np.full(states, -np.log(states), f32), np.empty(states, f32)
        for step in range(steps):
            for state in range(states):
                top, total = f32(-3e38), f32(0)
                for before in range(states):
                    top = max(top, alpha[before] + into[state, before])
                for before in range(states):
                    total += np.exp(alpha[before] + into[state, before] - top)
                following[state] = top + np.log(total) + emits[seen[step, sequence], state]
            alpha, following = following, alpha
        likelihood[sequence] = alpha.max() + np.log(np.exp(alpha - alpha.max()).sum())
    return likelihood


@parallel
def correlation(x, y, resamples):
    r, n = np.empty(resamples, f32), len(x)
    for resample in prange(resamples):
        sx = sy = sxx = syy = sxy = 0.0
        for _ in range(n):
            pick = np.random.randint(n)
            a, b = x[pick], y[pick]
            sx, sy, sxx, syy, sxy = sx + a, sy + b, sxx + a * a, syy + b * b, sxy + a * b
        r[resample] = (n * sxy - sx * sy) / np.sqrt((n * sxx - sx * sx) * (n * syy - sy * sy))
    return r


@serial
def table_updates(first, picks):
    """It relies on a round's picks being distinct."""
    table = first.copy()
    for pick in picks.ravel():
        row = table[pick]
        for column in range(len(row)):
            row[column] += f32(0.1) * (f32(1) - row[column])
    return table


@serial
def gillespie(events):
    counts, count, time = np.empty(events), 100.0, 0.0
    for event in range(events):
        counts[event], rate = count, 100 + count
        count += 1 if np.random.random() * rate < 100 else -1
        time += np.random.standard_exponential() / rate
    return counts, time


@serial
def viterbi(moves, emits, seen):
    states = len(moves)
    best, following, came_from = np.zeros(states, f32), np.empty(states, f32), np.zeros((len(seen), states), np.int64)
    for step in range(len(seen)):
        following[:] = best[0] + moves[0]
        for before in range(1, states):
            for state in range(states):
                if best[before] + moves[before, state] > following[state]:
                    following[state], came_from[step, state] = best[before] + moves[before, state], before
        for state in range(states):
            best[state] = following[state] + emits[seen[step], state]
    return best, came_from
