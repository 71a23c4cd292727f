# For the controller manager; see docs/robot-cell.md. Not run on hardware.
# Links and joints are a UR arm's. Gains are a starting point, to be tuned on a phantom.
controller_manager:
  ros__parameters:
    cartesian_compliance_controller:
      type: cartesian_compliance_controller/CartesianComplianceController

cartesian_compliance_controller:
  ros__parameters:
    robot_base_link: base_link  # the frame_id of current_pose, and so the cell file's pose_frame
    end_effector_link: tool0  # the flange that us-organ calibrate measures from
    compliance_ref_link: tool0  # must be the same link: the target wrench's torque is about it
    ft_sensor_ref_link: tool0  # the frame that the sensor reports in
    hand_frame_control: true  # the target wrench is along the flange's axes
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_joint
      - wrist_1_joint
      - wrist_2_joint
      - wrist_3_joint
    command_interfaces: [position]
    # N/m and Nm/rad. The target leads by at most 6 mm, so it pulls with at most 6 N. If
    # controller_node dies while pressing with 5 N, the spring holds the probe within 5 mm.
    stiffness: {trans_x: 1000.0, trans_y: 1000.0, trans_z: 1000.0, rot_x: 30.0, rot_y: 30.0, rot_z: 30.0}
    solver:
      error_scale: 0.5
      iterations: 1
      publish_state_feedback: true  # gives current_pose
    pd_gains:
      trans_x: {p: 0.05}
      trans_y: {p: 0.05}
      trans_z: {p: 0.05}
      rot_x: {p: 1.5}
      rot_y: {p: 1.5}
      rot_z: {p: 1.5}
