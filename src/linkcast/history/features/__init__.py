"""Features of nodes and pairs. `blocks` lists the window model's, and `evidence` the others'."""
