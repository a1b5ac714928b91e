"""Keep the import path that released corpora use."""
