# Copy this file, change it, and pass it as params_file. All parameters: docs/nodes.md.
/**/perception_node:
  ros__parameters:
    analyses: [recognition, liver, segmentation]
    # model: /path/to/model.npz
    # scanner_profile: /path/to/scanner.yaml
    # min_confidence: 0.8
