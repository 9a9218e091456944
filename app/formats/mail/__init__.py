"""Mail, in the forms that mail programs save and wrap it in."""
