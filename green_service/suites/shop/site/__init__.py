"""The bundled shop's website.

Only `site`, `pages`, `api` and `bodies` import the web libraries, so tasks are drawn without them.
"""
