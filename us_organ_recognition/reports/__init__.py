"""Evaluations and result files."""
