"""The tables of clients, creditors and debts. The next revision fills them, and so holds no lock for long."""

from alembic import op

revision = "0017"
down_revision = "0016"

_PART = "ON DELETE CASCADE ON UPDATE CASCADE"
_JOB_IN_A_LINE = "jobs?[/ ]([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"


def upgrade() -> None:
    op.execute(f"""
        CREATE FUNCTION joined(texts text[]) RETURNS text LANGUAGE sql IMMUTABLE
            RETURN array_to_string(texts, ' ');
        CREATE TABLE clients (
            client text PRIMARY KEY,
            reference text NOT NULL,
            name text NOT NULL,
            earlier_names text[] NOT NULL DEFAULT '{{}}',
            address text NOT NULL DEFAULT '',
            date_of_birth date,
            entered text[] NOT NULL DEFAULT '{{}}',
            words text NOT NULL GENERATED ALWAYS AS (plain(name || client || joined(earlier_names))) STORED
        );
        CREATE TABLE creditors (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            name text NOT NULL,
            address text NOT NULL DEFAULT '',
            email text NOT NULL DEFAULT '',
            entered text[] NOT NULL DEFAULT '{{}}'
        );
        CREATE TABLE creditor_keys (
            key text PRIMARY KEY,
            creditor_id uuid NOT NULL REFERENCES creditors {_PART}
        );
        CREATE INDEX ON creditor_keys (creditor_id);
        CREATE TABLE debts (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            client text NOT NULL REFERENCES clients {_PART},
            inquiry_id text NOT NULL,
            holder_id uuid REFERENCES creditors,
            agent_id uuid REFERENCES creditors,
            reference text NOT NULL DEFAULT '',
            office_key text,
            ground text NOT NULL DEFAULT '',
            title text NOT NULL DEFAULT '',
            security text NOT NULL DEFAULT '',
            is_related boolean NOT NULL DEFAULT false,
            is_disputed boolean NOT NULL DEFAULT false,
            interest_until date,
            entered text[] NOT NULL DEFAULT '{{}}',
            removed_at timestamptz
        );
        CREATE INDEX ON debts (client);
        CREATE INDEX ON debts (holder_id);
        CREATE INDEX ON debts (agent_id);
        CREATE TABLE possible_duplicates (
            one uuid REFERENCES debts {_PART},
            other uuid REFERENCES debts {_PART},
            are_distinct boolean NOT NULL DEFAULT false,
            PRIMARY KEY (one, other),
            CONSTRAINT possible_duplicates_in_order CHECK (one < other)
        );
        CREATE INDEX ON possible_duplicates (other);
        CREATE TABLE file_changes (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            client text NOT NULL REFERENCES clients {_PART},
            what text NOT NULL,
            debt uuid,
            other uuid,
            inquiry_ids text[] NOT NULL DEFAULT '{{}}',
            before jsonb NOT NULL DEFAULT '{{}}',
            changed_by text NOT NULL,
            changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            undone_by text
        );
        CREATE INDEX ON file_changes (client);

        ALTER TABLE inquiries
            ADD debt uuid REFERENCES debts ON DELETE SET NULL, ADD listed jsonb, ADD removed_at timestamptz;
        CREATE INDEX ON inquiries (debt);
        CREATE INDEX inquiries_removed ON inquiries (id) WHERE removed_at IS NOT NULL;
        CREATE TABLE shared_offers (
            inquiry_id text REFERENCES inquiries {_PART},
            debt uuid REFERENCES debts {_PART},
            PRIMARY KEY (inquiry_id, debt)
        );
        CREATE INDEX ON shared_offers (debt);
        CREATE TABLE known_references (
            inquiry_id text REFERENCES inquiries {_PART},
            reference text,
            written text NOT NULL,
            job_id uuid,
            PRIMARY KEY (inquiry_id, reference)
        );
        CREATE INDEX ON known_references (reference);
        CREATE INDEX ON known_references (job_id);

        -- An earlier version erases a client's inquiries, and knows nothing of the rest.
        CREATE FUNCTION clients_follow_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            DELETE FROM clients WHERE client IN (SELECT client FROM erased)
                AND NOT EXISTS (SELECT FROM inquiries WHERE inquiries.client = clients.client);
            RETURN NULL;
        END $$;
        CREATE TRIGGER clients_follow_erasure AFTER DELETE ON inquiries
            REFERENCING OLD TABLE AS erased EXECUTE FUNCTION clients_follow_erasure();

        -- And it names a notice's job only in the text.
        ALTER TABLE notices ADD job_id uuid;
        CREATE FUNCTION notices_find_their_job() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            NEW.job_id := substring(NEW.line, '{_JOB_IN_A_LINE}');
            RETURN NEW;
        END $$;
        CREATE TRIGGER notices_find_their_job BEFORE INSERT OR UPDATE OF line ON notices
            FOR EACH ROW WHEN (NEW.job_id IS NULL) EXECUTE FUNCTION notices_find_their_job();
        DROP INDEX notices_by_job;
        CREATE INDEX ON notices (job_id);

        -- Last, as a reference to the jobs keeps webhooks waiting until the commit.
        ALTER TABLE known_references ADD FOREIGN KEY (job_id) REFERENCES jobs ON DELETE CASCADE;
        CREATE TABLE detail_proposals (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            job_id uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
            field text NOT NULL,
            quote text NOT NULL,
            is_settled boolean NOT NULL DEFAULT false,
            UNIQUE (job_id, field)
        );
        CREATE TABLE linked_mail (
            job_id uuid REFERENCES jobs ON DELETE CASCADE,
            client text REFERENCES clients {_PART},
            PRIMARY KEY (job_id, client)
        );
        CREATE INDEX ON linked_mail (client);
    """)
