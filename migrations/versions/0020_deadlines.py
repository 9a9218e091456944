"""Tasks get a date and an owner. An urgent letter or a person may open one. It takes no lock on `jobs`."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.execute("""
        LOCK inquiries, clients IN SHARE ROW EXCLUSIVE MODE;  -- first, as a booking takes them before a task
        ALTER TABLE tasks
            ALTER job_id DROP NOT NULL,
            ALTER inquiry_id DROP NOT NULL,
            ADD about_inquiry text REFERENCES inquiries (id) ON DELETE CASCADE,
            ADD about_client text REFERENCES clients (client) ON DELETE CASCADE ON UPDATE CASCADE,
            ADD title text,
            ADD opened_by text,
            ADD owner text,
            ADD urgent text,
            ADD quote text,
            ADD due date,
            ADD due_basis text,
            ADD stated_due date,
            ADD dated date,
            ADD period jsonb,
            ADD served_on date,
            ADD ticket_id text,
            ADD entered text[] NOT NULL DEFAULT '{}',
            ADD CONSTRAINT tasks_are_about_one
                CHECK (num_nonnulls(inquiry_id, about_inquiry, about_client) <= 1),
            ADD CONSTRAINT tasks_due_has_basis CHECK ((due IS NULL) = (due_basis IS NULL));
        CREATE INDEX tasks_about_inquiry_idx ON tasks (about_inquiry);
        CREATE INDEX tasks_about_client_idx ON tasks (about_client);
        CREATE UNIQUE INDEX tasks_one_for_an_urgent_letter ON tasks (job_id) WHERE kind = 'urgent_letter';
        CREATE INDEX tasks_urgent ON tasks (due) WHERE urgent IS NOT NULL AND closed_at IS NULL;

        CREATE TABLE task_alerts (
            task_id uuid NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
            occasion text NOT NULL,
            client text,
            PRIMARY KEY (task_id, occasion)
        );
        CREATE INDEX task_alerts_client_idx ON task_alerts (client);

        -- A process of revision 0014 deletes the tasks that it does not expect, whenever it reads or decides
        -- a reply. A deletion that cascades from the job or the client goes through.
        CREATE FUNCTION tasks_keep_deadlines() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF pg_trigger_depth() > 1 OR current_setting('sortroom.deleting_tasks', true) = 'on' THEN
                RETURN OLD;
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER tasks_keep_deadlines BEFORE DELETE ON tasks
            FOR EACH ROW WHEN (OLD.kind = 'urgent_letter') EXECUTE FUNCTION tasks_keep_deadlines();
    """)
