"""The catalogue, downloads, generators and bundled files."""
