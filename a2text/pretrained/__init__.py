"""Pretrained text encoders: loading, tokenising and fine-tuning."""
