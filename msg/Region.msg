# One class of a segmentation.
string label
bool lost           # if true, the figures are 0 and the class is not in the mask
float32 area        # in the message's unit, squared
float32 x           # centroid, pixels
float32 y           # pixels
float32 major_axis  # full length of the ellipse with the same moments, in the message's unit
float32 minor_axis  # in the message's unit
float32 angle       # of the major axis, radians from +x toward +y
