"""Stand-ins for hardware, plugged into real ports, with faults on the wire."""
