"""From an agent's reply to a vetted action. Nothing here touches a browser or the network."""
