"""Previews: a coarse pass, then more rays where the picture is likely to be wrong."""
