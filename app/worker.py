"""The worker under Dramatiq's own command: `dramatiq app.worker`. `sortroom worker` runs the same service.

The actors are declared beside their handlers: start at `app/replies/actors.py`.
"""

import dramatiq

from app import logs, settings
from app.deliveries.alerts import MailAlerts
from app.intake import watches
from app.jobs.broker import connect
from app.jobs.worker.service import UnderDramatiq
from app.kinds import job_kinds

_settings = settings.load_or_exit(needs_database=True)
logs.configure(_settings)
broker = connect(_settings)
broker.add_middleware(
    UnderDramatiq(_settings, broker, job_kinds(_settings), MailAlerts(_settings), alongside=watches.start)
)
dramatiq.set_broker(broker)
