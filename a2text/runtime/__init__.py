"""The state of the whole process: TensorFlow's settings, memory and forks."""
