"""The letters that the office sends, and its plans. It takes no lock on `jobs`."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("""
        LOCK inquiries IN ACCESS EXCLUSIVE MODE;  -- first, as everything that changes a file takes it first

        CREATE TABLE authorities (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            client text NOT NULL REFERENCES clients (client) ON DELETE CASCADE ON UPDATE CASCADE,
            content bytea NOT NULL,
            printable bytea NOT NULL,
            pages integer NOT NULL,
            stored_by text NOT NULL,
            stored_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            withdrawn_at timestamptz
        );
        CREATE INDEX authorities_client_idx ON authorities (client);

        CREATE TABLE plans (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            client text NOT NULL REFERENCES clients (client) ON DELETE CASCADE ON UPDATE CASCADE,
            terms jsonb NOT NULL,
            made_by text NOT NULL,
            made_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            figures jsonb,
            frozen_at timestamptz,
            offered_on date,
            CONSTRAINT plans_freeze_whole CHECK (num_nonnulls(figures, frozen_at, offered_on) IN (0, 3))
        );
        CREATE INDEX plans_client_idx ON plans (client);

        CREATE TABLE letters (
            id uuid PRIMARY KEY,
            client text NOT NULL REFERENCES clients (client) ON DELETE CASCADE ON UPDATE CASCADE,
            letter text NOT NULL,
            language text NOT NULL,
            code text NOT NULL UNIQUE,
            creditor_name text NOT NULL,
            recipient text NOT NULL,
            address text NOT NULL,
            "to" text,
            subject text NOT NULL,
            text text NOT NULL,
            debt_ids uuid[] NOT NULL,
            authority_id uuid REFERENCES authorities (id) ON DELETE SET NULL,
            notes text[] NOT NULL,
            facts text NOT NULL,
            drafted_by text NOT NULL,
            drafted_at timestamptz NOT NULL DEFAULT now(),
            edited_by text,
            edited_at timestamptz,
            released_by text,
            released_at timestamptz,
            route text,
            copy bytea,
            job_id uuid,
            tried_at timestamptz,
            sent_at timestamptz,
            ticket_id text,
            refusal text,
            cancelled_by text,
            CONSTRAINT letters_release_whole CHECK (num_nonnulls(released_at, route, copy) IN (0, 3))
        );
        CREATE INDEX letters_client_idx ON letters (client);
        CREATE INDEX letters_authority_id_idx ON letters (authority_id);
        CREATE INDEX letters_tried_at_idx ON letters (tried_at);
        CREATE INDEX letters_unsent ON letters (id) WHERE sent_at IS NULL;

        CREATE TABLE letter_templates (
            letter text NOT NULL,
            language text NOT NULL,
            subject text NOT NULL,
            text text NOT NULL,
            changed_by text NOT NULL,
            PRIMARY KEY (letter, language)
        );
        CREATE TABLE letterhead (
            is_the_one boolean PRIMARY KEY DEFAULT true CONSTRAINT letterhead_is_one CHECK (is_the_one),
            fields jsonb NOT NULL
        );

        CREATE TABLE creditor_numbers (
            client text NOT NULL REFERENCES clients (client) ON DELETE CASCADE ON UPDATE CASCADE,
            party text NOT NULL,
            number integer NOT NULL,
            debt uuid NOT NULL,
            PRIMARY KEY (client, party),
            UNIQUE (client, number)
        );

        ALTER TABLE inquiries
            ADD letter_id uuid REFERENCES letters (id) ON DELETE SET NULL,
            ADD released_at timestamptz,
            ADD repeats text,
            ADD offer jsonb;
        CREATE INDEX inquiries_by_letter ON inquiries (letter_id) WHERE letter_id IS NOT NULL;
        ALTER TABLE creditors ADD legal_representative text NOT NULL DEFAULT '';
        ALTER TABLE debts ADD agent_reference text NOT NULL DEFAULT '';

        -- The file, the reminders and the list of letters must agree on whether one has arrived.
        CREATE FUNCTION letter_state(uuid) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
        BEGIN
            RETURN CASE
                WHEN released_at IS NULL THEN 'draft'
                WHEN refusal IS NOT NULL THEN 'undelivered'
                WHEN EXISTS (
                    SELECT FROM inquiries JOIN tasks ON inquiry_id = inquiries.id
                    WHERE letter_id = letters.id AND kind = 'bounce'
                ) AND NOT EXISTS (
                    SELECT FROM inquiries JOIN bookings ON inquiry_id = inquiries.id
                    WHERE letter_id = letters.id AND bookings.job_id IS NOT NULL
                ) THEN 'undelivered'
                WHEN sent_at IS NOT NULL THEN 'sent'
                WHEN cancelled_by IS NOT NULL THEN 'cancelled'
                WHEN route = 'paper' THEN 'to_print'
                WHEN (SELECT status FROM jobs WHERE id = job_id) = 'cancelled' THEN 'cancelled'
                ELSE 'queued'
            END FROM letters WHERE id = $1;
        END $$;
    """)
