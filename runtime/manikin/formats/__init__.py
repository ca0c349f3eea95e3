"""File readers. They return plain data, and know nothing of physics or GL."""
