# Whether a frame can be trusted. One per frame, and ten a second while no frames arrive.
string OK="ok"
string NO_INPUT="no_input"
string FROZEN="frozen"
string NO_CONTACT="no_contact"
string BAD_FRAME="bad_frame"

std_msgs/Header header               # copied from the frame; the node's time for no_input
string status                        # one of the constants above
string detail                        # the reason, for a person
sensor_msgs/RegionOfInterest sector  # around the scan sector, pixels; empty if there is none
float32 contact                      # share of scan lines that get into the body, 0 to 1
float32 balance                      # -1: only the image's left side is coupled, +1: only its right
float32[] line_confidence            # mean over depth for each scan line, left to right, 0 to 1
float32 spacing_x                    # mm per pixel; 0 if not known
float32 spacing_y                    # mm per pixel; 0 if not known
string orientation                   # from the scanner profile: unset, normal, mirrored, upside_down or rotated
ScanFan fan                          # where the scan lines run; all 0 if there is no sector
