"""A chi-squared test of draws against a distribution, with bins that reach far into both tails."""

import numpy as np
from scipy import stats

SIGNIFICANCE = 1e-5  # There are several hundred tests, all seeded.
FEWEST = 20  # Expected in a bin.


def fit(draws, law, edges=None):
    """The p-value, for a law with SciPy's `cdf`, and its `ppf` unless the bins' upper `edges` are given."""
    ordered = np.sort(draws, axis=None)
    assert not np.isnan(ordered[-1])
    if edges is None:
        tail = np.geomspace(FEWEST / len(ordered), 0.02, 8, endpoint=False)
        edges = law.ppf(np.concatenate([tail, np.linspace(0.02, 0.98, 33), 1 - tail[::-1]]))
    with np.errstate(over="ignore"):
        edges = np.unique(np.asarray(edges).astype(ordered.dtype))
    if ordered.dtype.kind == "f":  # All up to halfway to the next float rounds to the edge.
        edges = edges[np.isfinite(edges)]
        below = law.cdf(edges.astype(float) / 2 + np.nextafter(edges, np.inf).astype(float) / 2)
    else:
        below = law.cdf(edges)
    is_kept = (np.diff(below, prepend=0) * len(ordered) > FEWEST / 4) & ((1 - below) * len(ordered) > FEWEST / 4)
    expected = np.diff(below[is_kept], prepend=0, append=1) * len(ordered)
    found = np.diff(ordered.searchsorted(edges[is_kept], "right"), prepend=0, append=len(ordered))
    assert len(found) > 1
    return stats.chisquare(found, expected).pvalue
