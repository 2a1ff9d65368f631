"""How two recordings differ, as a report to read and as metrics for programs."""
