"""Controls Chromium: sets an episode up, carries out its actions, and reads its pages.

This package runs in worker processes only. `session.py` is the place to start reading.
"""
