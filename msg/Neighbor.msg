# One gallery entry.
string label      # its organ
string id         # a training frame's name, or enrolled/N for the user's entry N
float32 distance  # from the frame, in the model's metric; no unit
