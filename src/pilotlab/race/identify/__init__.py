"""Fitting a car's file to what the car did."""
