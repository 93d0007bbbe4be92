"""Pages and exports, made from run folders. They need no browser."""
