"""Object stores on loopback, a proxy before them, and the measurements made through it."""
