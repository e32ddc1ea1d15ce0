"""The rows of the gradient table: each module here lists its own in `ROWS`."""
