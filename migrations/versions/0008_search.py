"""The replies as the search and the overview see them, and indexes for the list of jobs."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE replies (
            job_id uuid PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
            received_at timestamptz NOT NULL,
            outcome text NOT NULL,
            kind text NOT NULL,
            sender text NOT NULL,
            subject text NOT NULL,
            excerpt text NOT NULL,
            words tsvector NOT NULL
        );
        CREATE INDEX replies_by_day ON replies (received_at, outcome);
        CREATE INDEX replies_by_outcome ON replies (outcome, job_id);
        CREATE INDEX replies_by_kind ON replies (kind, outcome, job_id);
        CREATE INDEX replies_by_word ON replies USING gin (words);

        CREATE FUNCTION replies_follow_reviews() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE replies
            SET outcome = CASE WHEN NEW.resolved_at IS NULL THEN 'waiting' ELSE 'decided' END,
                kind = coalesce(NEW.resolution, NEW.reading) ->> 'kind'
            WHERE job_id = NEW.job_id;
            RETURN NULL;
        END $$;
        CREATE TRIGGER replies_follow_reviews AFTER INSERT OR UPDATE OF resolved_at ON reviews
            FOR EACH ROW EXECUTE FUNCTION replies_follow_reviews();

        CREATE INDEX jobs_by_kind ON jobs (kind, id) WHERE parent_id IS NULL;
        CREATE INDEX jobs_set_aside ON jobs (status, kind, id)
            WHERE status IN ('skipped', 'not_creditor_reply');
    """)
