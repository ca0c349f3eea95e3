"""The device process, in which a busy script cannot delay a timestamp or a handshake."""
