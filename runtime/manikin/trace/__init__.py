"""Traces: one MCAP file for each session, complete in itself. docs/traces.md gives the format."""
