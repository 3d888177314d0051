"""Fuzzing of every parser, with libFuzzer."""
