"""The reply job: a creditor's mail is read, matched and booked, or handed to a person."""
