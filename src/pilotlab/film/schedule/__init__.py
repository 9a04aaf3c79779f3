"""The experimental subtile scheduler: it picks the order of the subtiles inside each band."""
