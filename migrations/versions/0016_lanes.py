"""Each job waits in a lane. A job that an earlier version adds or retries finds its own."""

from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE inquiries ADD reassigned_at timestamptz;  -- first, as a booking takes it before the job
        ALTER TABLE jobs ADD lane text;
        CREATE FUNCTION jobs_find_their_lane() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            NEW.lane := CASE
                WHEN NEW.kind = 'reply' THEN 'replies'
                WHEN NEW.kind = 'delivery'
                    AND NEW.payload ->> 'destination' IN ('smtp', 'callback', 'zendesk', 'mongodb')
                    THEN NEW.payload ->> 'destination'
                ELSE 'bulk'
            END;
            RETURN NEW;
        END $$;
        CREATE TRIGGER jobs_find_their_lane BEFORE INSERT OR UPDATE OF status ON jobs
            FOR EACH ROW WHEN (NEW.lane IS NULL) EXECUTE FUNCTION jobs_find_their_lane();
        ALTER TABLE jobs ENABLE ALWAYS TRIGGER jobs_find_their_lane;  -- also in a bulk load
        UPDATE jobs SET status = status
        WHERE status = 'queued' OR status = 'scheduled' OR status = 'processing';

        DROP INDEX jobs_queued;
        CREATE INDEX jobs_queued ON jobs (lane, kind, crashes, priority, scheduled_at)
            WHERE status = 'queued';

        CREATE TABLE lane_outages (
            lane text PRIMARY KEY,
            cause text NOT NULL,
            failures integer NOT NULL,
            closed_until timestamptz NOT NULL
        );
        ALTER TABLE workers ADD lanes text[];
    """)
