"""Benchmarks, run on a real server and worker. docs/performance.md has their figures."""
