"""A back office that shows one screen, for the `modality` suite."""
