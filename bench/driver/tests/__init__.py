"""Tests of tools/bench that build and time nothing."""
