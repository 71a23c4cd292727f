# What guidance is doing. Ten a second, and at each end of motion.
string IDLE="idle"
string WAITING="waiting"        # a goal waits, up to 10 s, for the hold-to-run heartbeat
string TRAVELLING="travelling"  # to the organ's usual window
string SEARCHING="searching"    # around that window
string CENTRING="centring"
string FANNING="fanning"        # through the organ, for its best cross-section
string HOLDING="holding"
string MANUAL="manual"          # an operator's twist is being passed on

std_msgs/Header header          # the node's time
string state                    # one of the constants above
string target                   # the goal's organ; empty without a goal
string hint                     # for a person, such as "slide toward the head"
float32 steer_right             # the centre line should move toward the image's right, -1 to 1
float32 steer_out               # the plane should move out of the image toward its viewer, -1 to 1
string reason                   # why the last motion ended; see FindOrgan.action
string detail                   # the same for a person
string[] blockers               # what keeps a goal from being accepted now, in plain words
bool advisory                   # hints only: this node sends no twist
bool run_held                   # the heartbeat on guidance/enable is fresh
bool simulated                  # the poses come from simulator_node
float32 force                   # newtons, less the tare; NaN without a wrench
geometry_msgs/Point position    # of the probe's face in the patient frame, metres
geometry_msgs/Vector3 trunk     # half-width, half-depth and length, metres; 0 while position is unknown
