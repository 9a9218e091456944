"""Counts for the overview, which then costs the same however much mail there is."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("LOCK bookings, replies")  # in the order in which a booking takes them
    op.execute("""
        CREATE TABLE daily_counts (
            day date, what text, writer integer, count bigint NOT NULL, PRIMARY KEY (day, what, writer)
        );
        CREATE FUNCTION utc_day(moment timestamptz) RETURNS date LANGUAGE sql IMMUTABLE
            RETURN CAST(moment AT TIME ZONE 'UTC' AS date);
        CREATE FUNCTION add_to_day(date, text, bigint) RETURNS void LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO daily_counts VALUES ($1, $2, pg_backend_pid(), $3)
            ON CONFLICT (day, what, writer) DO UPDATE SET count = daily_counts.count + $3;
        END $$;

        CREATE FUNCTION count_replies() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF TG_OP <> 'INSERT' THEN
                PERFORM add_to_day(utc_day(received_at), outcome, -count(*))
                FROM gone GROUP BY utc_day(received_at), outcome;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                PERFORM add_to_day(utc_day(received_at), outcome, count(*))
                FROM come GROUP BY utc_day(received_at), outcome;
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER count_added AFTER INSERT ON replies REFERENCING NEW TABLE AS come
            EXECUTE FUNCTION count_replies();
        CREATE TRIGGER count_changed AFTER UPDATE ON replies REFERENCING OLD TABLE AS gone NEW TABLE AS come
            EXECUTE FUNCTION count_replies();
        CREATE TRIGGER count_removed AFTER DELETE ON replies REFERENCING OLD TABLE AS gone
            EXECUTE FUNCTION count_replies();

        CREATE FUNCTION count_bookings() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM add_to_day(utc_day(received_at), 'automatic', count(*) * CAST(TG_ARGV[0] AS integer))
            FROM entries WHERE booked_by IS NULL GROUP BY utc_day(received_at);
            RETURN NULL;
        END $$;
        CREATE TRIGGER count_added AFTER INSERT ON bookings REFERENCING NEW TABLE AS entries
            EXECUTE FUNCTION count_bookings('1');
        CREATE TRIGGER count_removed AFTER DELETE ON bookings REFERENCING OLD TABLE AS entries
            EXECUTE FUNCTION count_bookings('-1');

        CREATE FUNCTION count_days_afresh() RETURNS void LANGUAGE plpgsql AS $$
        BEGIN
            LOCK bookings, replies IN SHARE MODE;
            DELETE FROM daily_counts;
            INSERT INTO daily_counts
            SELECT utc_day(received_at), outcome, 0, count(*) FROM replies GROUP BY 1, 2
            UNION ALL
            SELECT utc_day(received_at), 'automatic', 0, count(*)
            FROM bookings WHERE booked_by IS NULL GROUP BY 1;
        END $$;
        SELECT count_days_afresh();

        DROP INDEX replies_by_day;
    """)
