# A rectangle that lies wholly within one class.
string label  # any name
int32 x       # left edge, pixels
int32 y       # top edge, pixels
int32 width   # pixels
int32 height  # pixels
