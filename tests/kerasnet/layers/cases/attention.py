"""Attention layers."""

from tests.kerasnet.layers.table import floats, layer_case, padded

QUERY, VALUE, KEY = (2, 3, 4), (2, 5, 6), (2, 5, 4)
MASKS = [padded(3, 2, steps=3), padded(5, 3, steps=5)]
SCORES = {"return_attention_scores": True}
CAUSAL = {"use_causal_mask": True}
HEADS = {"num_heads": 2, "key_dim": 3}
GROUPS = {"head_dim": 3, "num_query_heads": 4, "num_key_value_heads": 2}


def with_scores(*ignored, **keywords):
    """Keras leaves the attention mask on the scores, and beyond three axes gets their symbolic shape wrong."""
    return {"keywords": SCORES | keywords, "ignore": ignored}


def allowed(*shape):
    return {"attention_mask": floats(*shape) > -0.3}


CASES = [
    layer_case("MultiHeadAttention", QUERY, VALUE, **HEADS, kernel_regularizer="l2", activity_regularizer="l1"),
    layer_case("MultiHeadAttention", QUERY, VALUE, KEY, **HEADS, value_dim=5, use_gate=True, output_shape=(2, 3)),
    layer_case("MultiHeadAttention", QUERY, VALUE, **HEADS, masks=MASKS, use_bias=False, output_shape=2),
    layer_case(
        "MultiHeadAttention", QUERY, VALUE, KEY, **HEADS, masks=[*MASKS, padded(4, 5, steps=5)], **with_scores("masks")
    ),
    layer_case("MultiHeadAttention", QUERY, QUERY, **HEADS, keywords=CAUSAL | allowed(2, 3, 3)),
    layer_case("MultiHeadAttention", QUERY, VALUE, **HEADS, sliding_window=2, **with_scores("masks")),
    layer_case("MultiHeadAttention", QUERY, VALUE, **HEADS, keywords=allowed(2, 2, 3, 5)),
    layer_case(
        "MultiHeadAttention",
        (2, 3, 2, 4),
        (2, 2, 3, 4),
        **HEADS,
        **with_scores("masks", "symbolic", **allowed(2, 3, 2, 2, 3)),
    ),
    layer_case("MultiHeadAttention", (2, 3, 2, 4), (2, 3, 5, 4), **HEADS, attention_axes=2, **with_scores("symbolic")),
    layer_case(
        "MultiHeadAttention",
        (2, 3, 2, 2, 4),
        (2, 2, 2, 3, 4),
        **HEADS,
        attention_axes=(1, 3),
        **with_scores("symbolic"),
    ),
    layer_case("MultiHeadAttention", QUERY, VALUE, **HEADS, dropout=0.4, masks=MASKS, is_random=True),
    layer_case("GroupQueryAttention", QUERY, VALUE, **GROUPS, masks=MASKS),
    layer_case(
        "GroupQueryAttention", QUERY, VALUE, KEY, **GROUPS, use_gate=True, **with_scores("masks", **allowed(2, 3, 5))
    ),
    layer_case("GroupQueryAttention", VALUE, VALUE, **GROUPS, sliding_window=2, keywords=CAUSAL),
    layer_case("Attention", [QUERY, KEY]),
    layer_case("Attention", [QUERY, VALUE, KEY], use_scale=True, masks=MASKS, keywords=SCORES),
    layer_case("Attention", [QUERY, QUERY], use_scale=True, score_mode="concat", keywords=CAUSAL),
    layer_case("Attention", [QUERY, KEY], dropout=0.4, is_random=True),
    layer_case("AdditiveAttention", [QUERY, VALUE, KEY], masks=MASKS, keywords=SCORES | CAUSAL),
    layer_case("AdditiveAttention", [QUERY, KEY], use_scale=False),
]
