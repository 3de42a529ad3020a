doc: Estimates pi from the share of random points that fall in a circle.
inputs: {n: int32}
nodes:
  x: Uniform(size=n)
  y: Uniform(size=n)
  pi: 4 * Mean(float32(x * x + y * y < 1))
outputs: [pi]
