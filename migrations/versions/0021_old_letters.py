"""A balance from over a year before an inquiry was sent is no answer to it, unless a person has booked it."""

from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.execute("""
        CREATE OR REPLACE FUNCTION has_answer(inquiry text, letter text, sent_at date) RETURNS boolean
        LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
        BEGIN
            RETURN EXISTS (
                SELECT FROM bookings
                WHERE inquiry_id = inquiry AND kind IS NOT NULL
                  AND (kind = 'no_claim' OR (total IS NULL) = (letter = 'settlement_offer'))
                  AND (received_at AT TIME ZONE 'UTC')::date >= coalesce(sent_at, '-infinity')
                  AND (booked_by IS NOT NULL OR as_of >= coalesce(sent_at - 365, '-infinity'))
                  AND NOT EXISTS (SELECT FROM bookings AS later WHERE later.replaces = bookings.id)
            );
        END $$;

        UPDATE inquiries SET is_answered = has_answer(id, letter, sent_at)
        WHERE EXISTS (SELECT FROM bookings WHERE inquiry_id = inquiries.id AND as_of < sent_at - 365);
    """)
