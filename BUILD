# Runnel: TensorFlow's C library, written anew. The libraries themselves are in //c.

exports_files(["docs/ops.md"])
