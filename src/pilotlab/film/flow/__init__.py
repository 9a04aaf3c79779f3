"""From a simulated flow to the rays that crossed it, and to what instruments make of them."""
