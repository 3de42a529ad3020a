graph: decode_step
doc: >
  Appends a language model's next token to each sequence. A token that is there already is penalised: its logit is
  divided by `penalty` if it is positive, and multiplied by it otherwise.
inputs:
  logits: float32[batch, vocabulary]
  tokens: int64[batch, length]
  penalty: {type: float32, default: 1.3}
  temperature: {type: float64, default: 0.8}
  top_p: {type: float64, default: 0.9}
nodes:
  rows: BroadcastTo(Range(int64(0), batch, 1)[:, None], tokens.shape)
  seen: logits[rows, tokens]
  lowered: SelectV2(seen > 0, seen / penalty, seen * penalty)
  penalised: TensorScatterUpdate(logits, Pack([rows, tokens], axis=-1), lowered)
  token: SampleLogits(penalised, temperature=temperature, top_p=top_p)
  extended: ConcatV2([tokens, token], 1)
outputs:
  extended: int64[batch, length + 1]
examples:
  # A temperature of 0 takes the likeliest token, which in the first row is no longer token 0.
  - given: {logits: [[3., 2.5, 0.], [3., 1., 0.]], tokens: [[0, 0], [0, 2]], temperature: 0., seed: 1}
    expect: {extended: [[0, 0, 1], [0, 2, 0]]}
