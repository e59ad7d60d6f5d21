"""Labelled corpora: users' files, the catalogue of public ones, and the audit."""
