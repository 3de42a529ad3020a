"""The example graphs as calls of the op classes, at their default settings. Each gives the graph's first output."""

import numpy as np

from graphop import ops
from graphop.compiler.seeding import salt_of

add, subtract, multiply, divide, power, negate = ops.AddV2(), ops.Sub(), ops.Mul(), ops.RealDiv(), ops.Pow(), ops.Neg()
less, select, log, softplus, matmul = ops.Less(), ops.SelectV2(), ops.Log(), ops.Softplus(), ops.MatMul()
total, mean, argmax, top_k = ops.Sum(), ops.Mean(), ops.ArgMax(), ops.TopKV2()
softmax, log_softmax, sum_before = ops.Softmax(), ops.LogSoftmax(), ops.Cumsum(exclusive=True)
gather, gather_by_row, one_hot = ops.GatherV2(), ops.GatherV2(batch_dims=1), ops.OneHot()
bincount, bincount_by_row, segment_sum = ops.Bincount(), ops.DenseBincount(), ops.UnsortedSegmentSum()
fold_in, square, quantile, to_float = ops.FoldIn(), ops.Square(), ops.Quantile(), ops.Cast(DstT="float32")
integers, normal, choice = ops.StatelessRandomUniformInt(), ops.Normal(), ops.Choice()
draw = ops.StatelessMultinomial(output_dtype="int32")


def left_out(seed, call):
    """The seed that a graph gives to that call."""
    return fold_in(seed, salt_of(call))


def histogram(logits, seed):
    return bincount(draw(divide(logits, 1.0), 1000, seed), logits.shape[1])


def token_sampling(logits, seed):
    values, indices = top_k(divide(logits, 0.8), 50)
    kept = select(less(sum_before(softmax(values), 1), 0.9), values, -np.inf)
    return gather_by_row(indices, draw(kept, 1, left_out(seed, "choice#1")), 1)


def bootstrap(data, seed):
    means = mean(gather(data, integers([2000, len(data)], left_out(seed, "picks#0"), 0, len(data)), 0), 1)
    return means, quantile(means, [0.025, 0.975])


def particle_filter(observations, seed, particles):
    cloud, estimates = normal(size=particles, seed=left_out(seed, "track:carry.cloud#0")), []
    for t, observation in enumerate(observations):
        step_seed = fold_in(left_out(seed, "track.updated#0"), np.int64(t))
        moved = add(cloud, multiply(0.5, normal(size=particles, seed=left_out(step_seed, "moved#0"))))
        log_weights = multiply(-0.5, square(divide(subtract(moved, observation), 1.0)))
        cloud = gather(moved, draw(log_weights[None], particles, left_out(step_seed, "parents#0"))[0], 0)
        estimates.append(mean(cloud))
    return np.stack(estimates)


def negative_sampling(words, contexts, word_vectors, context_vectors, frequencies, seed):
    noise = power(frequencies, 0.75)
    negatives = choice(len(noise), [len(words), 5], divide(noise, total(noise)), left_out(seed, "negatives#1"))
    centres = gather(word_vectors, words, 0)
    true_scores = total(multiply(centres, gather(context_vectors, contexts, 0)), 1)
    noise_scores = total(multiply(centres[:, None], gather(context_vectors, negatives, 0)), 2)
    return mean(add(softplus(negate(true_scores)), total(softplus(noise_scores), 1)))


def bag_of_words(tokens, labels, weights):
    vocabulary, classes = weights.shape
    predicted = argmax(matmul(to_float(bincount_by_row(tokens, vocabulary)), weights), 1)
    return segment_sum(one_hot(predicted, classes, 1, 0), labels, classes)


def markov_chain(transitions, start, steps, seed):
    moves, at, path, seed = log(transitions), start, [], left_out(seed, "walk.drawn#0")
    for t in range(steps):
        path.append(at := draw(gather(moves, at, 0), 1, fold_in(seed, np.int64(t)))[:, 0])
    return at, bincount(np.stack(path), len(moves))


def message_passing(features, senders, receivers):
    return segment_sum(gather(features, senders, 0), receivers, len(features))


def masked_actions(logits, legal, seed):
    masked = select(legal, logits, -np.inf)
    action = draw(masked, 1, left_out(seed, "action#0"))[:, 0]
    return action, gather_by_row(log_softmax(masked), action, 1)
