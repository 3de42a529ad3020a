"""The bits that graphop itself defines, where the oracles allow a tolerance. They must not vary by CPU or release."""

import hashlib

import pytest

UNARY = ["Exp", "Tanh", "Sigmoid", "Softplus", "Softmax", "LogSoftmax", "LogSumExp", "Mean", "Sort"]


@pytest.mark.parametrize(
    ("dtype", "digest"), [("float32", "d61e2aea"), ("float64", "d96d55ad"), ("float16", "7338f87a")]
)
def test_stored_digests(dtype, digest, libraries):
    for ops in (library.ops for library in libraries):
        x = ops.StatelessRandomNormal(dtype=dtype)([30, 3001], [1, 2])
        positive = ops.Abs()(x)
        results = [
            x,
            ops.StatelessTruncatedNormal(dtype=dtype)([9999], [1, 2]),
            ops.Log()(positive),
            ops.Pow()(positive, x),
            ops.StatelessMultinomial()(x, 7, [3, 4]),
            ops.SampleLogits()(x, [1, 2], 0.7, 0, 0.9),
            ops.SampleWithoutReplacement()(x, 5, [1, 2]),
            ops.Cumsum()(x, 1),
            ops.Sum()(x, 0),
            *(getattr(ops, name)()(x) for name in UNARY),
        ]
        assert hashlib.md5(b"".join(each.tobytes() for each in results)).hexdigest()[:8] == digest
