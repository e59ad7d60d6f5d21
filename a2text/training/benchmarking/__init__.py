"""The comparison of A2Text-Net's paper, on any corpus."""
