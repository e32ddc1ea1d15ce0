"""Images: resizing, cutting, warping and colour."""
