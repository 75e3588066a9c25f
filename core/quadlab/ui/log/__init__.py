"""The Log page: a flight log goes in, and a measured vehicle comes out."""
