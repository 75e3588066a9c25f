"""The library's public calls. Each imports what it needs when it is called, so that `import quadlab` is quick."""
