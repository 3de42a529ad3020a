"""Op specs: their model, their reader, and the checking of a call against them."""
