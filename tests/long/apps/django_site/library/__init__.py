"""A small library catalogue, which is there to be edited in Django's admin."""
