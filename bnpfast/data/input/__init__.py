"""Checks what users pass, and tabulates it."""
