# Lay these over your arm's own Servo parameters; see docs/robot-cell.md. Not run on hardware.
/**/servo_node:
  ros__parameters:
    moveit_servo:
      command_in_type: speed_units  # m/s and rad/s; the default would read them as joystick values
      incoming_command_timeout: 0.1  # from header.stamp, so both hosts' clocks must agree
      apply_twist_commands_about_ee_frame: true  # the twist is the tip link's own
      scale:  # a second bound; the flange moves faster than the face when the probe tilts
        linear: 0.2
        rotational: 0.8
