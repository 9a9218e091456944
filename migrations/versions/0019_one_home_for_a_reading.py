"""A reply's reading lives in `jobs.result`. `reviews.reading` follows it, for processes of revision 0014."""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE reviews ADD asked_because text;
        UPDATE reviews SET asked_because = 'unlearned' WHERE reading -> 'doubts' ? 'unlearned';

        -- A reply that was read again after its decision had that decision in the place of its reading.
        UPDATE jobs SET result = reading FROM reviews
        WHERE job_id = jobs.id AND (result IS NULL OR resolved_at < finished_at OR result = resolution);

        CREATE FUNCTION shown_result(job jobs) RETURNS jsonb LANGUAGE sql STABLE AS $$
            SELECT coalesce(
                (SELECT resolution FROM reviews WHERE job_id = job.id AND resolved_at < job.finished_at),
                job.result
            )
        $$;
        CREATE FUNCTION reviews_follow_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE reviews SET reading = NEW.result WHERE job_id = NEW.id;
            RETURN NULL;
        END $$;
        CREATE TRIGGER reviews_follow_jobs AFTER UPDATE OF result ON jobs
            FOR EACH ROW WHEN (NEW.kind = 'reply' AND OLD.result <> NEW.result)
            EXECUTE FUNCTION reviews_follow_jobs();
    """)
