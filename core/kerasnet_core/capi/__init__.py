"""The C library: finding and loading it, its prototypes, statuses, messages and host tensors."""
