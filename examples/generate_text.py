"""Generates text with distilgpt2 through token_sampling.yaml: `make example-llm`.

At each step it checks that the graph keeps the same tokens as Hugging Face's logits warpers.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
import transformers

import graphop
from graphop import ops

SETTINGS = {"temperature": 0.8, "top_k": 50, "top_p": 0.9}
# Hugging Face adds probabilities in float32, so a token this close to the top-p cut may fall on either side.
ROUNDING = 1e-5

WARPERS = transformers.LogitsProcessorList(
    [
        transformers.TemperatureLogitsWarper(SETTINGS["temperature"]),
        transformers.TopKLogitsWarper(SETTINGS["top_k"]),
        transformers.TopPLogitsWarper(SETTINGS["top_p"]),
    ]
)


def disputed_tokens(graph: graphop.Graph, logits: torch.Tensor) -> tuple[set[int], set[int]]:
    """The tokens that only one side keeps, and those for which a tie or rounding at the cut would explain that."""
    nodes = ["top.indices", "in_nucleus", "mass_above"]
    result = graph.run({"logits": logits.numpy(), "seed": [0, 0], **SETTINGS}, outputs=nodes)
    candidates, in_nucleus, mass_above = (result[node][0] for node in nodes)
    ours = candidates[in_nucleus]
    theirs = np.flatnonzero(WARPERS(None, logits)[0].isfinite())
    tied = np.flatnonzero(logits[0] == logits[0, ours[-1]])
    borderline = candidates[abs(mass_above - SETTINGS["top_p"]) < ROUNDING]
    return set(ours) ^ set(theirs), {*borderline, *(tied if len(tied) > 1 else [])}


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best thing about the sea is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("--tokens", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    graph = graphop.load(Path(__file__).with_name("token_sampling.yaml"))
    fold_in = ops.FoldIn()

    text, identical = tokenizer.encode(options.prompt), 0
    for step in range(options.tokens):
        logits = model(torch.tensor([text]), logits_to_keep=1).logits[:, -1]
        disputed, excused = disputed_tokens(graph, logits)
        if disputed - excused:
            sys.exit(f"Step {step}: graphop and Hugging Face disagree about tokens {sorted(disputed - excused)}.")
        identical += not disputed
        text += graph(logits=logits.numpy(), seed=fold_in([options.seed, 0], step), **SETTINGS)["token"][0].tolist()

    print(tokenizer.decode(text))
    print(f"\nThe tokens kept were Hugging Face's at {identical} of {options.tokens} steps.")
    if identical < options.tokens:
        print("The other steps differ only by a tie or rounding at the cut.")


if __name__ == "__main__":
    main()
