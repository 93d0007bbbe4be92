"""Keeps a command of release 0.1.0 working. The benchmarks are the folders beside this one."""
