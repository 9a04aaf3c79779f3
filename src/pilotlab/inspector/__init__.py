"""The inspector: a server on loopback, and the page that it serves from `web/`."""
