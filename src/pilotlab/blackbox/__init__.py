"""The recording container. It knows no world."""
