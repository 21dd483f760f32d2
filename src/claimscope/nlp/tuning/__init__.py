"""Fine-tuning a sentence encoder. Only `model`, `training` and `masked_words` need PyTorch."""
