"""The files of a released dataset."""
