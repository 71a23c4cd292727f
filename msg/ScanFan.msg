# The scan lines, as far as the sector's outline tells them.
float32 x           # of the middle of the probe's face, pixels
float32 y           # pixels
float32 radius      # of the face, pixels; huge for a linear probe
float32 half_angle  # between the centre line and the outermost one, radians
float32 depth       # the length of a line, pixels
