"""Files of SQL that others run: scripts for a DBA, a stored procedure, and dbt models."""
