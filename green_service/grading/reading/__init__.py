"""Reads texts, numbers, dates and addresses as a person would, for the checks to compare."""
