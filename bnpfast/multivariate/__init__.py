"""What a mixture needs for rows of several measurements: their kernels, and reading them."""
