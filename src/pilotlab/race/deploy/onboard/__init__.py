"""Files that are copied onto the car. They run on Python 3.8, and import nothing of pilotlab."""
