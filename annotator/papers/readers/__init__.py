"""Readers for papers as PDF, TEI, JATS or plain text. Start at `reading`."""
