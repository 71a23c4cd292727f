# What the values of a mask mean. Latched.
string[] names  # value 1 is names[0]; value 0 is none
