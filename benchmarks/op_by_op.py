"""The example graphs as calls of the op classes, at their default settings. Each gives the graph's first output."""

import numpy as np

from graphop import ops

add, subtract, multiply, divide, power, negate = ops.AddV2(), ops.Sub(), ops.Mul(), ops.RealDiv(), ops.Pow(), ops.Neg()
less, select, log, softplus, matmul = ops.Less(), ops.SelectV2(), ops.Log(), ops.Softplus(), ops.MatMul()
total, mean, argmax, sort, top_k = ops.Sum(), ops.Mean(), ops.ArgMax(), ops.Sort(), ops.TopKV2()
softmax, log_softmax, sum_before = ops.Softmax(), ops.LogSoftmax(), ops.Cumsum(exclusive=True)
gather, gather_by_row, one_hot = ops.GatherV2(), ops.GatherV2(batch_dims=1), ops.OneHot()
bincount, bincount_by_row, segment_sum = ops.Bincount(), ops.DenseBincount(), ops.UnsortedSegmentSum()
fold_in, split = ops.FoldIn(), ops.StatelessRandomUniformFullInt(dtype="int64")
integers, normal, to_float = ops.StatelessRandomUniformInt(), ops.StatelessRandomNormal(), ops.Cast(DstT="float32")
draw = ops.StatelessMultinomial(output_dtype="int32")
draw_by_weight = ops.StatelessMultinomial(output_dtype="int32", normalized=True)


def histogram(logits, seed):
    return bincount(draw(divide(logits, 1.0), 1000, seed), logits.shape[1])


def token_sampling(logits, seed):
    values, indices = top_k(divide(logits, 0.8), 50)
    kept = select(less(sum_before(softmax(values), 1), 0.9), values, -np.inf)
    return gather_by_row(indices, draw(kept, 1, seed), 1)


def bootstrap(data, seed):
    means = mean(gather(data, integers([2000, len(data)], seed, 0, len(data)), 0), 1)
    return means, gather(sort(means), [50, 1949], 0)


def particle_filter(observations, seed, particles):
    seeds = split([3, 2], seed)
    cloud, estimates = normal([particles], seeds[0]), []
    for t, observation in enumerate(observations):
        moved = add(cloud, multiply(0.5, normal([particles], fold_in(seeds[1], t))))
        miss = divide(subtract(moved, observation), 1.0)
        parents = draw(multiply(multiply(-0.5, miss), miss)[None], particles, fold_in(seeds[2], t))
        cloud = gather(moved, parents[0], 0)
        estimates.append(mean(cloud))
    return np.stack(estimates)


def negative_sampling(words, contexts, word_vectors, context_vectors, frequencies, seed):
    negatives = draw_by_weight(power(frequencies, 0.75)[None], len(words) * 5, seed).reshape(-1, 5)
    centres = gather(word_vectors, words, 0)
    true_scores = total(multiply(centres, gather(context_vectors, contexts, 0)), 1)
    noise_scores = total(multiply(centres[:, None], gather(context_vectors, negatives, 0)), 2)
    return mean(add(softplus(negate(true_scores)), total(softplus(noise_scores), 1)))


def bag_of_words(tokens, labels, weights):
    vocabulary, classes = weights.shape
    predicted = argmax(matmul(to_float(bincount_by_row(tokens, vocabulary)), weights), 1)
    return segment_sum(one_hot(predicted, classes, 1, 0), labels, classes)


def markov_chain(transitions, start, steps, seed):
    moves, at, path = log(transitions), start, []
    for t in range(steps):
        path.append(at := draw(gather(moves, at, 0), 1, fold_in(seed, t))[:, 0])
    return at, bincount(np.stack(path), len(moves))


def message_passing(features, senders, receivers):
    return segment_sum(gather(features, senders, 0), receivers, len(features))


def masked_actions(logits, legal, seed):
    masked = select(legal, logits, -np.inf)
    action = draw(masked, 1, seed)[:, 0]
    return action, gather_by_row(log_softmax(masked), action, 1)
