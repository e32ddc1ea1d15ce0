"""Ops, each with its gradient rule beside it. Importing the package registers every rule."""

from kerasnet_core.ops import array, image, io, linalg, math, nn, operators, random, signal, sparse, strings
