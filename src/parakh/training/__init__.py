"""Making models: corpora, synthesis, networks and export. Only this package imports torch."""
