"""Papers as PDF, TEI, JATS or plain text. `reading` is the way in."""
