"""The rules that the database keeps, whoever writes to it."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        CREATE FUNCTION jobs_moved() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            -- A job is received and queued by one statement, so none is ever left between the two.
            was text := coalesce(OLD.status, 'received');
        BEGIN
            IF NOT (CASE was
                WHEN 'received' THEN NEW.status IN ('queued', 'scheduled')
                WHEN 'scheduled' THEN NEW.status IN ('queued', 'cancelled')
                WHEN 'queued' THEN NEW.status IN ('processing', 'scheduled', 'cancelled')
                WHEN 'processing' THEN NEW.status IN (
                    'completed', 'not_creditor_reply', 'skipped', 'failed', 'cancelled', 'queued', 'scheduled'
                )
                ELSE NEW.status = 'queued'
            END) THEN
                RAISE check_violation
                    USING MESSAGE = format('a job cannot go from %s to %s', was, NEW.status);
            END IF;
            IF TG_OP = 'INSERT' THEN
                INSERT INTO job_events (job_id, status) VALUES (NEW.id, was), (NEW.id, NEW.status);
            ELSE
                INSERT INTO job_events (job_id, status, note) VALUES (NEW.id, NEW.status, NEW.note);
            END IF;
            RETURN NULL;
        END $$;

        CREATE TRIGGER jobs_received AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION jobs_moved();
        CREATE TRIGGER jobs_moved AFTER UPDATE OF status ON jobs
            FOR EACH ROW WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION jobs_moved();

        CREATE FUNCTION bookings_are_final() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            RAISE check_violation USING MESSAGE = 'bookings are only ever added; add a correction instead';
        END $$;

        CREATE TRIGGER bookings_are_final BEFORE UPDATE OR DELETE ON bookings
            FOR EACH ROW EXECUTE FUNCTION bookings_are_final();
    """)
