"""Reads a page: its tree, HTML and screenshots, and the probes that checks ask for."""
