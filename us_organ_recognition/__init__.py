"""Perception for robotic ultrasound. Research software, not a medical device."""
