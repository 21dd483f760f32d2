"""The one transformer runtime: checkpoints, graph, precision and batching."""
