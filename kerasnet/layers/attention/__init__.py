"""Attention layers."""

from kerasnet.layers.attention.multi_head import GroupedQueryAttention, GroupQueryAttention, MultiHeadAttention
from kerasnet.layers.attention.single_head import AdditiveAttention, Attention

__all__ = ["AdditiveAttention", "Attention", "GroupQueryAttention", "GroupedQueryAttention", "MultiHeadAttention"]
