"""Whether there is a GPU, and whether TensorFlow can use it."""

import os
from pathlib import Path

from a2text.runtime.tensorflow_setup import import_tensorflow


def has_card() -> bool:
    """Whether an NVIDIA card is there and not hidden. This does not import TensorFlow."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES", "0").strip() in ("", "-1")
    # Under WSL the card has no file of its own.
    in_wsl = Path("/usr/lib/wsl/lib/libcuda.so.1").exists()
    return not is_hidden and (in_wsl or any(Path("/dev").glob("nvidia[0-9]*")))


def usable_gpus() -> list[str]:
    """The names of the GPUs that TensorFlow sees."""
    import_tensorflow()
    import tensorflow as tf

    return [
        tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name)
        for gpu in tf.config.list_physical_devices("GPU")
    ]


def describe_device(scheduler: str | None) -> str:
    """Where training will run: on the cluster of ``scheduler``, if there is one, or here."""
    if scheduler:
        return f"Training on the cluster at {scheduler}."
    if gpus := usable_gpus():
        return f"Training on the GPU: {gpus[0]}."
    if has_card():
        return (
            "Training on the CPU. There is an NVIDIA card, but TensorFlow cannot use it. "
            "In a2text's source folder, run: pip install '.[gpu]'"
        )
    return "Training on the CPU."
