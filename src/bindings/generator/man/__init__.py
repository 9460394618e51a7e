"""Writes the man pages of the MPI functions. docs/internals/man-pages.md explains their sources."""
