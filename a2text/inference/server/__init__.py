"""A run over HTTP, in TensorFlow Serving's REST protocol, with a page to try it on."""
