"""An autopilot for scrolling shooters."""
