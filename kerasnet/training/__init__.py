"""From data to a trained model: sources of batches, compiled steps, and the loop over them."""
