"""Private. Reach a target size while losing least: waste first, then stale output, finished work and summaries."""
