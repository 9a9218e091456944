"""What every route shares: the process's parts, credentials, body limits, paging and errors."""
