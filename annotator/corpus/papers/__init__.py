"""Papers as PDF, TEI, JATS or plain text, and the contexts that are chosen from them."""
