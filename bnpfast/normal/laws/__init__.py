"""The numerical parts from which every `Distribution` is put together. Internal.

Laws trust their input, and expect NumPy's floating-point warnings to be off.
"""
