"""Plans: checked nodes on values of known dtype and rank, the passes over them, and the programs they become."""
