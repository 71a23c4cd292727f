# What one frame shows. Act on it only if it is trusted and the label is not unknown.
string UNKNOWN="unknown"

std_msgs/Header header  # copied from the frame
bool trusted            # false unless the frame's status is ok
string label            # an organ or unknown, from this frame alone
string best_guess       # the likeliest organ, however unlikely; empty for a blank screen
float32 confidence      # chance that best_guess is in view, 0 to 1
string steady_label     # label smoothed over about 0.3 s; unknown while not trusted
OrganInView[] in_view   # strongest first; empty while the label is unknown
sensor_msgs/RegionOfInterest map_box  # what each organ's grid of chances covers, pixels
