"""The Explore tab: the pictures, the controls, and the panels that explain an alignment."""
