"""Real Gitea as a site: seeded once, and started on a private copy for each episode."""
