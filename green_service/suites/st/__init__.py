"""ST-WebAgentBench: its three sites, and what its task file needs in order to be played."""
