"""What the shmup view asks of the server."""
