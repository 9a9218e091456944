-- A service bureau's last 30 days, around the inquiries that are stored already: 1,000,000 finished jobs.
-- Triggers are off, so this writes what they would have written.

CREATE FUNCTION pg_temp.id_at(moment timestamptz, salt text) RETURNS uuid LANGUAGE sql AS $$
    SELECT (lpad(to_hex((date_part('epoch', moment) * 1000)::bigint), 12, '0') || left(md5(salt), 20))::uuid
$$;
CREATE FUNCTION pg_temp.moment(n int, among int) RETURNS timestamptz LANGUAGE sql AS $$
    SELECT now() - interval '29 days' * (among - n)::float / among - interval '1 minute'
$$;

-- No answer to the newest 2,000, to 50 that are overdue, or to the 5% whose reminder was answered instead.
CREATE TEMP TABLE answered AS
SELECT row_number() OVER (ORDER BY k) - 1 AS place, *
FROM (SELECT substr(id, 3)::int AS k, * FROM inquiries) AS numbered
WHERE k <= 98000 AND k % 2000 <> 7 AND k % 20 <> 19;

-- 20,000 replies a day: 68% booked, 12% to a person, 20% ignored. The last two days' reviews are open.
CREATE TEMP TABLE mail AS
SELECT n, at, pg_temp.id_at(at, 'reply' || n) AS job_id, answered.id AS inquiry_id, client, client_name,
       client_reference, creditor_name, creditor_email, creditor_reference, currency,
       (100 + n::bigint * 37 % 900000 / 100.0)::numeric(14, 2) AS total,
       CASE WHEN n % 100 < 68 THEN 'booked' WHEN n % 100 >= 80 THEN 'ignored'
            WHEN n > 560000 THEN 'waiting' ELSE 'decided' END AS outcome,
       CASE WHEN n % 100 < 77 THEN 'claim_statement' WHEN n % 100 < 80 THEN 'question'
            WHEN n % 100 < 95 THEN 'auto_reply' ELSE 'unrelated' END AS kind
FROM generate_series(1, 600000) AS n
CROSS JOIN pg_temp.moment(n, 600000) AS at
JOIN answered ON place = n::bigint * 7919 % (SELECT count(*) FROM answered)
ORDER BY n;

CREATE TEMP VIEW written AS
SELECT mail.*,
       format(samples.original, inquiry_id, client_name, creditor_reference, creditor_email, total) AS original,
       format(samples.facsimile, inquiry_id, client_name, creditor_reference, creditor_email, total) AS facsimile,
       format(samples.reading, inquiry_id, client_name, creditor_reference, creditor_email, total)::jsonb
           || jsonb_build_object('kind', kind)
           || CASE outcome WHEN 'booked' THEN '{}' WHEN 'ignored' THEN '{"decision": "ignore", "claims": []}'
              ELSE '{"decision": "review", "doubts": ["no_total"], "reasons": ["It states no total."]}' END::jsonb
           AS reading
FROM mail, samples;

INSERT INTO jobs (id, kind, key, status, payload, result, stages, attempts,
                  created_at, enqueued_at, scheduled_at, started_at, finished_at)
SELECT id, kind, key, status, payload, result, jsonb_build_object('parsed', at, 'booked', at), 1, at, at, at, at, at
FROM (
    SELECT job_id, 'reply', md5(n::text), CASE outcome WHEN 'ignored' THEN 'not_creditor_reply' ELSE 'completed' END,
           '{"source": "mail"}'::jsonb, reading, at
    FROM written
    UNION ALL  -- the office's own comments in Zendesk, and a few mails that failed
    SELECT pg_temp.id_at(at, 'unread' || n), 'reply', 'zendesk:' || n,
           CASE WHEN n % 1000 = 0 THEN 'failed' ELSE 'skipped' END, '{"source": "zendesk"}', NULL, at
    FROM generate_series(1, 20000) AS n, pg_temp.moment(n, 20000) AS at
    UNION ALL (
        SELECT pg_temp.id_at(at, 'delivery' || n), 'delivery', NULL,
               CASE WHEN n % 2000 = 1 THEN 'failed' ELSE 'completed' END,
               CASE WHEN n % 4 = 0 THEN jsonb_build_object('destination', 'zendesk', 'job_id', job_id)
               ELSE jsonb_build_object('destination', 'callback', 'inquiry_id', inquiry_id, 'body', to_jsonb(mail)) END,
               NULL, at
        FROM mail WHERE outcome = 'booked' ORDER BY n DESC LIMIT 374900
    )
    UNION ALL
    SELECT pg_temp.id_at(at, 'article' || n), 'article', NULL, 'completed', '{}', NULL, at
    FROM generate_series(1, 5000) AS n, pg_temp.moment(n, 5000) AS at
    UNION ALL
    SELECT pg_temp.id_at(at, 'document' || n), 'document', NULL, 'completed',
           jsonb_build_object('name', 'book.pdf', 'schema', '{"type": "object", "properties": {"title": {}}}'), NULL, at
    FROM generate_series(1, 100) AS n, pg_temp.moment(n, 100) AS at
) AS every (id, kind, key, status, payload, result, at)
ORDER BY id;

INSERT INTO job_events (job_id, at, status)
SELECT id, created_at, step FROM jobs, unnest(ARRAY['received', 'queued', 'processing', status]) AS step;

INSERT INTO job_files (job_id, name, position, chunk)
SELECT job_id, name, 0, convert_to(content, 'UTF8')
FROM written, LATERAL (VALUES ('facsimile', facsimile), ('original', original)) AS file (name, content);
INSERT INTO job_files (job_id, name, position, chunk)
SELECT id, 'original', 0, convert_to(jsonb_build_object('body_text', repeat('We have sent a reminder. ', 20))::text, 'UTF8')
FROM jobs WHERE kind = 'reply' AND result IS NULL;
INSERT INTO job_files (job_id, name, position, chunk) SELECT job_id, 'page-0-1', 0, 'jpeg' FROM mail WHERE outcome = 'waiting';

-- Beside the letter's words and the case's, some that half, a tenth and a hundredth of the replies have.
INSERT INTO replies (job_id, received_at, outcome, kind, sender, subject, excerpt, words)
SELECT job_id, at, outcome, kind, creditor_email, 'Your letter', left(samples.original, 200), array_to_tsvector(
    samples.words
    || regexp_split_to_array(lower(concat_ws(' ', inquiry_id, client_name, client_reference, creditor_name,
                                             creditor_reference, total)), '[^a-z0-9]+')
    || ARRAY[CASE n % 2 WHEN 0 THEN 'even' ELSE 'odd' END, 'tenth' || chr(97 + n % 10),
             'hundredth' || chr(97 + n % 101 / 10) || chr(97 + n % 101 % 10),
             CASE WHEN n <= 300000 THEN 'former' ELSE 'latter' END]
)
FROM mail, samples;

INSERT INTO reviews (id, job_id, reading, message_id, dated, received_at, created_at,
                     resolution, resolved_by, resolved_at, postponed_until, passed_trial)
SELECT pg_temp.id_at(at, 'review' || n), job_id, result, '', at, at, at,
       CASE WHEN is_decided THEN result || '{"decision": "book", "doubts": [], "reasons": []}' END,
       CASE WHEN is_decided THEN 'clerk' || n % 20 END, CASE WHEN is_decided THEN at END,
       CASE WHEN NOT is_decided AND n % 100 = 70 THEN now() + interval '90 days' END,
       CASE WHEN n < 100000 THEN n % 10 > 0 END
FROM mail JOIN jobs ON jobs.id = job_id, LATERAL (SELECT outcome = 'decided') AS review (is_decided)
WHERE outcome IN ('decided', 'waiting') ORDER BY n;

INSERT INTO bookings (inquiry_id, job_id, kind, total, currency, as_of, evidence, message_id,
                      received_at, booked_by, booked_at)
SELECT inquiry_id, job_id, kind, total, currency, at, samples.evidence, format('<%s@creditor.example>', n), at,
       CASE outcome WHEN 'decided' THEN 'clerk' || n % 20 END, at
FROM mail, samples WHERE kind = 'claim_statement' AND outcome <> 'waiting' ORDER BY n;
INSERT INTO bookings (inquiry_id, job_id, kind, total, currency, as_of, evidence, message_id,
                      received_at, replaces, booked_by, why, booked_at)
SELECT inquiry_id, job_id, kind, total + 1, currency, as_of, evidence, message_id,
       received_at, id, 'clerk1', 'a typing error', booked_at
FROM bookings WHERE id % 100 = 0;

INSERT INTO tasks (job_id, inquiry_id, kind, opened_at, closed_at, closed_by)
SELECT job_id, inquiry_id, kind, at, CASE WHEN n < 500000 THEN at END, CASE WHEN n < 500000 THEN 'clerk1' END
FROM mail WHERE kind = 'question';

INSERT INTO learned_facts (review_id, inquiry_id, sender, reference, written, taught_by)
SELECT reviews.id, inquiry_id, 'agency' || n % 97 || '.example', 'ag' || n, 'AG-' || n, resolved_by
FROM mail JOIN reviews USING (job_id) WHERE outcome = 'decided' AND n % 100 < 70;

INSERT INTO notices (topic, heading, line, mail_id, taken_at)
SELECT 'review', 'It states no total.', format('review %s (job %s)', id, job_id), id, created_at FROM reviews;

INSERT INTO audit_entries (at, who, action, object_id, status)
SELECT at, CASE WHEN n < 20 THEN 'founder' ELSE 'clerk' || n % 20 END, 'open_client',
       CASE WHEN n < 100000 AND n % 2 = 0 THEN 'reply' ELSE client END, 200
FROM mail ORDER BY n;

INSERT INTO llm_calls (job_id, purpose, provider, host, model, images, sent_at, outcome, input_tokens, output_tokens)
SELECT job_id, 'second_reading', 'anthropic', 'model.example', 'model', 0, created_at, 'answered', 1500, 200 FROM reviews;

INSERT INTO document_leaves (job_id, start, stop, file, page, heading, text)
SELECT id, page * 2000, page * 2000 + 2000, 'book.pdf', page, '', repeat('A line of the book. ', 100)
FROM jobs, generate_series(1, 100) AS page WHERE kind = 'document';
INSERT INTO document_records (job_id, part_start, part_stop, start, stop, file, page, quote, data, problems)
SELECT job_id, start, stop, start + line, start + line + 1, file, page, 'A line', '{"title": "A line"}', '{}'
FROM document_leaves, generate_series(1, 3) AS line;

INSERT INTO publishers (domain) SELECT 'paper' || n || '.example' FROM generate_series(0, 49) AS n;
INSERT INTO articles (url, domain, requests, crawled_at, title, text, method)
SELECT format('https://paper%s.example/%s', n % 50, n), format('paper%s.example', n % 50), 1, now(),
       'Debts, part ' || n, repeat('A sentence about debts. ', 100), 'extractive'
FROM generate_series(1, 5000) AS n;
INSERT INTO publisher_charges (job_id, domain, articles) SELECT gen_random_uuid(), domain, 1 FROM articles;
INSERT INTO article_passages (article_id, position, heading, body, words)
SELECT id, position, title, left(text, 240), to_tsvector('english', title) FROM articles, generate_series(0, 3) AS position;
