"""Calls a generated library from Python. `ckgen build --vendor --python` copies this folder."""
