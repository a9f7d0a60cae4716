"""Checks: small pure functions from a Snapshot and its predictions to findings."""
