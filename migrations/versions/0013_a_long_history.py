"""What keeps searches, lists and erasure quick in a long history."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    # In the order in which a booking takes them.
    op.execute("LOCK reviews, inquiries, bookings, replies, notices, jobs")
    _inquiries()
    op.execute("""
        CREATE INDEX bookings_by_currency ON bookings (currency, inquiry_id);
        CREATE INDEX bookings_by_time ON bookings (booked_at, inquiry_id);

        DROP INDEX replies_by_day, replies_by_word;
        CREATE INDEX replies_by_day ON replies (outcome, received_at);
        CREATE INDEX replies_by_word ON replies
            USING gin (words, (ARRAY[outcome, kind, left(job_id::text, 5)]));

        DROP INDEX jobs_set_aside;
        CREATE INDEX jobs_set_aside ON jobs (status, kind, id)
            WHERE status IN ('skipped', 'not_creditor_reply') AND parent_id IS NULL;

        CREATE FUNCTION inquiries_in(reading jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
            RETURN jsonb_path_query_array(reading, '$.*[*].inquiry_id');
        CREATE INDEX jobs_by_inquiry ON jobs USING gin (inquiries_in(result))
            WHERE kind = 'reply' AND result IS NOT NULL;
        CREATE INDEX reviews_by_inquiry ON reviews
            USING gin (inquiries_in(reading), inquiries_in(resolution));
        CREATE INDEX jobs_emptied ON jobs (kind) WHERE emptied_at IS NOT NULL;
        CREATE INDEX deliveries_by_inquiry ON jobs ((payload ->> 'inquiry_id')) WHERE kind = 'delivery';
        CREATE INDEX deliveries_by_job ON jobs ((payload ->> 'job_id')) WHERE kind = 'delivery';
        -- The planner learns nothing from an index that has a WHERE.
        CREATE STATISTICS deliveries_by_inquiry ON (payload ->> 'inquiry_id') FROM jobs;
        CREATE STATISTICS deliveries_by_job ON (payload ->> 'job_id') FROM jobs;
        CREATE INDEX notices_by_job ON notices ("substring"(line, 'jobs?[/ ]([0-9a-f-]{36})'));

        CREATE INDEX audit_entries_by_object ON audit_entries (object_id, id);
        DROP INDEX audit_entries_object_id_idx;
        CREATE INDEX audit_entries_by_who ON audit_entries (who, id);
    """)
    # A count reads only the index for rows that a vacuum has seen. By default a fifth may be unseen.
    for table in ("jobs", "replies", "bookings", "reviews"):
        op.execute(f"""
            ALTER TABLE {table}
            SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02)
        """)
    op.execute("ANALYZE inquiries, bookings, replies, reviews, notices, jobs")


def _inquiries() -> None:
    op.execute("""
        -- An offer takes a yes, a no, or "nothing is owed".
        CREATE FUNCTION has_answer(inquiry text, letter text, sent_at date) RETURNS boolean
        LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
        BEGIN
            RETURN EXISTS (
                SELECT FROM bookings
                WHERE inquiry_id = inquiry AND kind IS NOT NULL
                  AND (kind = 'no_claim' OR (total IS NULL) = (letter = 'settlement_offer'))
                  AND (received_at AT TIME ZONE 'UTC')::date >= coalesce(sent_at, '-infinity')
                  AND NOT EXISTS (SELECT FROM bookings AS later WHERE later.replaces = bookings.id)
            );
        END $$;

        ALTER TABLE inquiries ADD is_answered boolean NOT NULL DEFAULT false;
        UPDATE inquiries SET is_answered = true WHERE has_answer(id, letter, sent_at);

        CREATE FUNCTION inquiries_follow_bookings() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE inquiries SET is_answered = NOT is_answered
            WHERE id IN (NEW.inquiry_id, (SELECT inquiry_id FROM bookings WHERE id = NEW.replaces))
              AND is_answered <> has_answer(id, letter, sent_at);
            RETURN NULL;
        END $$;
        CREATE TRIGGER inquiries_follow_bookings AFTER INSERT ON bookings
            FOR EACH ROW EXECUTE FUNCTION inquiries_follow_bookings();

        CREATE FUNCTION inquiries_asked_anew() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            NEW.is_answered := has_answer(NEW.id, NEW.letter, NEW.sent_at);
            RETURN NEW;
        END $$;
        CREATE TRIGGER inquiries_asked_anew BEFORE UPDATE OF letter, sent_at ON inquiries
            FOR EACH ROW WHEN ((OLD.letter, OLD.sent_at) IS DISTINCT FROM (NEW.letter, NEW.sent_at))
            EXECUTE FUNCTION inquiries_asked_anew();

        -- Jörg, Joerg and JORG alike. `translate` drops the marks, which have no counterpart.
        CREATE FUNCTION plain(written text) RETURNS text LANGUAGE sql IMMUTABLE
            RETURN replace(replace(replace(replace(
                lower(translate(written, 'ÄÖÜäöüàáâçèéêëíïñóôú -/.,', 'aouaouaaaceeeeiinoou')),
                'ß', 'ss'), 'ae', 'a'), 'oe', 'o'), 'ue', 'u');
        ALTER TABLE inquiries
            ADD words text NOT NULL GENERATED ALWAYS AS (
                plain(id || client_name || client_reference || creditor_name || creditor_reference)
            ) STORED,
            ADD client_words text NOT NULL GENERATED ALWAYS AS (plain(
                client_name || coalesce(nullif(client_reference, ''), '~' || left(md5(client_name), 10))
            )) STORED;

        CREATE INDEX inquiries_unanswered ON inquiries (id) WHERE NOT is_answered;
    """)
