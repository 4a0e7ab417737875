"""Optimisations for any language and device. Each leaves a program in the form in which it found it."""
