"""Turns an agent's reply into a vetted action. Nothing here touches a browser or the network."""
