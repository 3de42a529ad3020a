"""The examples that draw from the distributions, as Numba's users would tune them."""

import numpy as np
from numba import prange

from benchmarks.jobs.with_numba import parallel, serial


@serial
def thompson(odds, rounds):
    wins, losses = np.zeros(len(odds)), np.zeros(len(odds))
    for _ in range(rounds):
        arm, best = 0, -1.0
        for each in range(len(odds)):
            belief = np.random.beta(1 + wins[each], 1 + losses[each])
            if belief > best:
                arm, best = each, belief
        if np.random.random() < odds[arm]:
            wins[arm] += 1
        else:
            losses[arm] += 1
    return wins + losses


@parallel
def gibbs(failures, exposure, chains, sweeps):
    means = np.zeros((chains, len(failures)))
    for chain in prange(chains):
        beta = 1.0
        for sweep in range(sweeps):
            total = 0.0
            for unit in range(len(failures)):
                scale = 1 / (exposure[unit] + beta)
                total += np.random.gamma(1.8 + failures[unit], scale)
                if sweep >= sweeps // 2:
                    means[chain, unit] += (1.8 + failures[unit]) * scale
            beta = np.random.gamma(0.01 + 1.8 * len(failures), 1 / (1 + total))
    return means.sum(0) / (chains * (sweeps - sweeps // 2))


@parallel
def epidemic(population, first_cases, days, runs):
    cases = np.empty(runs, np.int64)
    for run in prange(runs):
        susceptible, infectious = population - first_cases, first_cases
        for _ in range(days):
            infected = np.random.binomial(susceptible, -np.expm1(-0.4 * infectious / population))
            susceptible -= infected
            infectious += infected - np.random.binomial(infectious, 0.2)
        cases[run] = population - susceptible
    return cases
