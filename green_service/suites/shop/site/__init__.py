"""A small shop. Only `site`, `pages`, `api` and `bodies` import the web libraries."""
