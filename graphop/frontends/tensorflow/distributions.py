"""Rules for the samplers that become graphop's own. The law is the same and the draws are not."""

from typing import Any

import numpy as np

from graphop.frontends.tensorflow.steps import Rule, Step


def _next_seed(step: Step) -> Any:
    """A stateful op draws a new seed on each run, from the stream that its attrs name."""
    attrs = {key: step.attr(key, 0) for key in ("seed", "seed2")}
    return step.call("RandomUniformInt", [2], np.int64(0), np.int64(2**62), **attrs)


def _gamma(step: Step, shape: Any, seed: Any, alpha: Any) -> Any:
    step.ignore("dtype")
    return step.call("StandardGamma", alpha, size=shape, seed=seed)


def _keyed_gamma(step: Step, shape: Any, key: Any, counter: Any, algorithm: Any, alpha: Any) -> Any:
    words = [step.recorder.index(*each) for each in ((key, 0), (counter, 0), (counter, 1))]
    return _gamma(step, shape, step.call("Pack", [words[0], step.call("BitwiseXor", *words[1:])]), alpha)


def _poisson(step: Step, shape: Any, seed: Any, rate: Any) -> Any:
    dtype = step.attr("dtype", "int64" if step.node.op == "RandomPoissonV2" else step.dtype(rate))
    return step.cast(step.call("Poisson", step.cast(rate, "float64"), size=shape, seed=seed), dtype)


def _binomial(step: Step, shape: Any, seed: Any, counts: Any, chances: Any) -> Any:
    draws = step.call("Binomial", step.cast(counts, "int64"), step.cast(chances, "float64"), size=shape, seed=seed)
    return step.cast(draws, step.attr("dtype", "int64"))


def _bounded_normal(step: Step, shape: Any, seed: Any, mean: Any, deviation: Any, low: Any, high: Any) -> Any:
    step.ignore("dtype")
    return step.call("TruncNormal", mean, deviation, low, high, size=shape, seed=seed)


def _batched_bounded_normal(step: Step, shape: Any, mean: Any, deviation: Any, low: Any, high: Any) -> Any:
    """Its parameters line up with the first axis."""
    ones = step.call("Fill", step.call("Sub", step.call("Shape", shape), 1), np.int32(1))
    column = step.call("ConcatV2", [np.array([-1], np.int32), ones], 0)
    parameters = [step.call("Reshape", each, column) for each in (mean, deviation, low, high)]
    return _bounded_normal(step, shape, _next_seed(step), *parameters)


def _stateful(rule: Rule) -> Rule:
    """Such an op draws `shape` values for each element of its parameter."""

    def draw(step: Step, shape: Any, parameter: Any) -> Any:
        whole = step.call("ConcatV2", [shape, step.call("Shape", parameter, out_type=step.dtype(shape))], 0)
        return rule(step, whole, _next_seed(step), parameter)

    return draw


RULES: dict[str, Rule] = {
    "ParameterizedTruncatedNormal": _batched_bounded_normal,
    "RandomGamma": _stateful(_gamma),
    "RandomPoisson": _stateful(_poisson),
    "RandomPoissonV2": _stateful(_poisson),
    "StatelessParameterizedTruncatedNormal": _bounded_normal,
    "StatelessRandomBinomial": _binomial,
    "StatelessRandomGammaV2": _gamma,
    "StatelessRandomGammaV3": _keyed_gamma,
    "StatelessRandomPoisson": _poisson,
}
