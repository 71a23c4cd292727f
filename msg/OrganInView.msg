# One organ in a frame.
string organ                      # its name
float32 score                     # strength of the sighting, 0 to 1
bool located                      # if false, centroid and box are the whole sector's: do not steer by them
float32 x                         # centroid, pixels from the frame's left
float32 y                         # centroid, pixels from the frame's top
sensor_msgs/RegionOfInterest box  # pixels
uint8[] chances                   # 255 times its chance, on a square grid over map_box, row by row; may be empty
