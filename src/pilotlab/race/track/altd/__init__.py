"""The tracks of the game AI Learns To Drive. The walls are our own approximation of its roads."""
