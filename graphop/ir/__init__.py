"""A graph as data, which every front end builds and the compiler reads."""
