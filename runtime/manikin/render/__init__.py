"""Draws frames with ModernGL. It is handed a context, and opens no window."""
