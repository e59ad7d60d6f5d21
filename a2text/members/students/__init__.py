"""Small, fast members that learn a teacher's logits, and not the labels."""
