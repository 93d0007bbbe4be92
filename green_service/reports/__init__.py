"""Makes pages and exports from run folders. None of them needs a browser to be made."""
