"""What the office sends: drafts from templates, a person's release, and the mail, ticket or page."""
