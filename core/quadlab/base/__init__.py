"""What every layer uses: parameters, results, files, links, caches and progress."""
