"""Reuters newswires in 46 topics, from the Reuters-21578 collection of Reuters, Carnegie Group and David Lewis.

Reuters holds the copyright, and allows distribution for research only.
"""

from kerasnet_datasets.reuters import get_label_names, get_word_index, load_data

__all__ = ["get_label_names", "get_word_index", "load_data"]
