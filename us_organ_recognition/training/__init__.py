"""Fine-tuning and export. The only part that imports TensorFlow."""
