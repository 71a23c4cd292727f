"""Steer a probe to an organ. Millimetres, radians and seconds; time is always an argument."""
