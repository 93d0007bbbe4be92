"""ST-WebAgentBench's checks on policies. Any task file may use them."""
