doc: Moves a few rows of a big table towards 1 in each round.
inputs: {first: "float32[n, width]", picks: "int32[rounds, few]"}
nodes:
  learn:
    repeat: rounds
    index: t
    carry: {table: first}
    next:
      table: TensorScatterAdd(table, picks[t][:, None], 0.1 * (1 - table[picks[t]]))
outputs: [learn.table]
