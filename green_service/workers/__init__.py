"""Runs browsers in worker processes, so that green can keep every deadline and kill any hang.

Green's side is `pool`, `environment`, `deadlines` and `process`. The worker's side is `host` and
`calls`. `cluster` puts workers on Ray's nodes.
"""
