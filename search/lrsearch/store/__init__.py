"""A study in SQL: the connection, its tables, and every read and write."""
