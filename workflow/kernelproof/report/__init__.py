"""`report.html` and `junit.xml`, made from the tables of a finished run."""
