# The gallery entries that are most like a frame.
std_msgs/Header header  # copied from the frame
bool trusted            # false unless the frame's status is ok
Neighbor[] neighbors    # nearest first
