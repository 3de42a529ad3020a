doc: One exact run of a birth and death process.
default_float: float64
inputs: {events: int32}
nodes:
  run:
    repeat: events
    carry: {count: 100., time: 0.}
    nodes:
      rate: 100 + count
    next:
      count: count + SelectV2(Uniform() * rate < 100, 1., -1.)
      time: time + Exponential() / rate
    collect: {counts: count}
outputs: [run.counts, run.time]
