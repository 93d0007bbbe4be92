"""WebArena's checks on success. Any task file may use them."""
