"""Ops on the bits of integers."""

from kerasnet_core.ops.math.elementwise import binary, unary

__all__ = ["bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"]

invert = unary("invert", "Invert", "Flips every bit.")
bitwise_and = binary("bitwise_and", "BitwiseAnd", "The bits that are set in both.")
bitwise_or = binary("bitwise_or", "BitwiseOr", "The bits that are set in either.")
bitwise_xor = binary("bitwise_xor", "BitwiseXor", "The bits that are set in exactly one.")
left_shift = binary("left_shift", "LeftShift", "Moves the bits of `x` up by `y` places.")
right_shift = binary("right_shift", "RightShift", "Moves the bits of `x` down by `y` places, keeping its sign.")
