"""What takes several statements: jobs, the report's queries, and exports."""
