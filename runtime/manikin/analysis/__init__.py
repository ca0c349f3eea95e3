"""Getting data out of traces: arrays, tables and a picture. None of it runs a world."""
