"""From the IR to a flat program: lowering, the passes and the assembler."""
