"""What every wire driver must do."""
