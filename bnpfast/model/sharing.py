"""How groups share. In the paper's prior, `z` weighs a group's own measure against the shared."""

from bnpfast.model.priors import Beta, core_parameter, fixed_value

DEFAULT_Z = Beta(1, 1)


def check_z(z: object) -> None:
    value = fixed_value(z, "z", Beta)
    if value is not None and not 0 <= value <= 1:
        raise ValueError(f"z is {z}; give a number from 0 to 1, or a Beta prior")


def core_sharing(z: float | Beta) -> dict[str, object]:
    """Its fields in the core's description of the process."""
    return {"z": core_parameter(z)}
