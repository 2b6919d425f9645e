"""The files of a learning management system (LMS): spreadsheets, rosters and gradebooks."""
