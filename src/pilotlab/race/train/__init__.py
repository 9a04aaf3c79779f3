"""Neuroevolution of drivers."""
