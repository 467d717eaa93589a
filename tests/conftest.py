import os

# The tests run side by side, so BLAS threads in each of them would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
