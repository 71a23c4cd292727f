"""The liver's surface and how irregular it is."""
