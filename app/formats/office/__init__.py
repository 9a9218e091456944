"""Word processors' files, and the containers of office formats."""
