"""Twelve Llama blocks decoding one token (RoPE, causal mask, GQA, KV cache, SwiGLU)."""

EXTENDS = "llama_decode"
LAYERS, PAST = 12, 512
