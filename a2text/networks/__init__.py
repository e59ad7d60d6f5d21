"""Keras layers and the training loop that the neural members share."""
