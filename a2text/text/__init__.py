"""From raw strings to model inputs, in TensorFlow ops shared by training and serving."""
