# The liver's capsule in one frame, and how irregular it is. An index, not a diagnosis.
string OK="ok"
string NO_LIVER="no_liver"
string NO_TRACE="no_trace"

std_msgs/Header header    # copied from the frame
bool trusted              # false unless the frame's status is ok
string status             # one of the constants above; unless ok, arrays are empty and figures NaN
float32[] x               # the trace from left to right, pixels; shadowed stretches are left out
float32[] y               # pixels
float32[] confidence      # of each point, 0 to 1
float32[] window_x        # the middle of each window, pixels
float32[] window_y        # pixels
float32[] window_index    # each window's mean distance from a smooth curve, in unit
string unit               # mm, or percent_of_depth if the pixel spacing is not known
float32 index_mean        # over the windows, weighted by how well each is traced; in unit
float32 index_min         # in unit
float32 index_max         # in unit
float32 index_std         # in unit
float32 sweep_median      # of index_mean over the last 3 s of trusted frames; NaN before five
float32 sweep_spread      # interquartile range of the same
string surface_class      # smooth or irregular; empty without your own classifier for this unit
float32 irregular_chance  # 0 to 1; NaN without that classifier
