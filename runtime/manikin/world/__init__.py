"""Objects, scenes and messages. VORL and Python are two front ends to this."""
