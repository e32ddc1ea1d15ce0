"""Reuters newswires in 46 topics, from the Reuters-21578 collection of Reuters, Carnegie Group and David Lewis."""

from kerasnet_datasets.reuters import get_label_names, get_word_index, load_data

__all__ = ["get_label_names", "get_word_index", "load_data"]
