"""One module for each group of commands. They import the library only when they run."""
