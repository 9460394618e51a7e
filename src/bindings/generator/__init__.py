"""Makes Verbena's headers and entry points from the description in ../api."""
