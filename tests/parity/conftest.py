"""Makes TensorFlow the same reference on every machine. It reads these settings when it is imported."""

import os

# With more threads, its multinomial draws and float counts depend on how many.
os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
# On some CPUs oneDNN replaces TensorFlow's own kernels, and its Softmax treats NaN and inf differently.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
