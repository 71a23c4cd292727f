# The seeded segmentation of one frame.
string OK="ok"
string LOST="lost"
string NO_SEEDS="no_seeds"
string BAD_SEEDS="bad_seeds"

std_msgs/Header header  # copied from the frame
bool trusted            # false unless the frame's status is ok
string status           # one of the constants above; lost if any region is
string detail           # the reason, for a person
string unit             # mm, or pixels if the spacing is not known
Region[] regions        # in the order of the mask's values
