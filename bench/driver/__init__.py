"""The benchmark's driver. ../README.md says which module does what."""
