"""One module for each screen; its styles are in the file of the same name."""
