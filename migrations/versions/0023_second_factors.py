"""Second factors, the places that users sign in from, and what an audit entry changed. No lock on `jobs`."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.execute("""
        LOCK users IN EXCLUSIVE MODE;  -- first, as a sign-in takes its user before the log and the session

        CREATE TABLE second_factors (
            user_id uuid PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
            key text NOT NULL,
            last_step bigint NOT NULL,
            recovery_digests bytea[] NOT NULL DEFAULT '{}',
            wrong_codes integer NOT NULL DEFAULT 0,
            refuses_until timestamptz
        );
        CREATE TABLE known_places (
            user_id uuid NOT NULL REFERENCES users (id) ON DELETE CASCADE,
            digest bytea PRIMARY KEY,
            seen_at timestamptz NOT NULL DEFAULT now()
        );

        CREATE INDEX audit_entries_by_lower_who ON audit_entries (lower(who), id);
        CREATE INDEX audit_entries_by_lower_object ON audit_entries (lower(object_id), id);
        ALTER TABLE audit_entries ADD changes jsonb NOT NULL DEFAULT '[]';

        -- What old entries changed is known for a token, whose scopes never change, and for the entry
        -- that gave a user the role that they have now.
        UPDATE audit_entries
        SET changes = jsonb_build_array(jsonb_build_object('field', 'scopes', 'new', scopes))
        FROM api_tokens WHERE object_id = api_tokens.id::text AND action = 'add_token';

        UPDATE audit_entries
        SET changes = jsonb_build_array(jsonb_build_object('field', 'role', 'new', role))
        FROM users WHERE audit_entries.id = (
            SELECT max(entry.id) FROM audit_entries AS entry
            WHERE entry.object_id = users.id::text AND entry.action IN ('add_user', 'change_role')
                AND coalesce(entry.status, 200) < 400
        );
        ANALYZE audit_entries;

        ALTER TABLE sign_in_attempts ADD name_digest bytea;
        ALTER TABLE sessions ADD gave_code boolean NOT NULL DEFAULT false, ADD offered_key text;
    """)
