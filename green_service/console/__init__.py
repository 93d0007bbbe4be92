"""The web console. It reads run folders, and leaves playing and judging to the commands."""
