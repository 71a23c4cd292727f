# Copy this file, change it, and pass it as params_file. All parameters: docs/nodes.md.
/**/perception_node:
  ros__parameters:
    analyses: [recognition, liver, segmentation]
    # model: /path/to/model.npz
    # scanner_profile: /path/to/scanner.yaml
    # min_confidence: 0.8
/**/guidance_node:
  ros__parameters:
    image_delay: 0.1
    # max_speed: 0.02
    # max_force: 10.0
