"""Every setting, read from the environment or `.env` and checked once. `docs/settings.md` explains each."""

import base64
import re
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import Literal, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import SortroomError, Unavailable

MEGABYTE = 1024 * 1024
LONGEST_DAYS = 36_500
BOOKING_CONFIDENCE = 0.94
NO_DATABASE = "DATABASE_URL is not set. Point it at PostgreSQL, or run `sortroom up`, which brings its own."


class BadSettings(SortroomError):
    """A setting has a value that cannot work."""


class ReadingSettings(BaseSettings):
    """All that it takes to read a file without a model, which no other bad setting should stop."""

    model_config = SettingsConfigDict(env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True)

    booking_confidence: float = Field(BOOKING_CONFIDENCE, ge=0, le=1)


class Settings(ReadingSettings):
    database_url: str | None = Field(None, repr=False)
    redis_url: str | None = Field(None, repr=False)

    public_url: str | None = None
    webhook_secret: SecretStr | None = None
    api_token: SecretStr | None = None
    session_idle_minutes: float = Field(60, ge=1, le=525_600)
    session_max_hours: float = Field(12, gt=0, le=8760)
    require_second_factor: bool = False
    zendesk_signature_max_age_seconds: float = Field(86_400, gt=0)
    trial_mode: bool = False
    spot_check_share: float = Field(0.02, ge=0, le=1)
    max_upload_mb: int = Field(50, gt=0)
    show_documents: bool = False
    show_articles: bool = False

    time_zone: str | None = None
    holiday_region: str | None = None
    reminder_after_days: int = Field(21, ge=0, le=LONGEST_DAYS)
    keep_ignored_days: int = Field(180, ge=0, le=LONGEST_DAYS)
    keep_payloads_days: int = Field(180, ge=0, le=LONGEST_DAYS)
    keep_originals_days: int = Field(0, ge=0, le=LONGEST_DAYS)

    concurrent_jobs: int = Field(4, ge=1, le=64)
    poll_interval_seconds: float = Field(5, gt=0)
    shutdown_timeout: float = Field(30, ge=0)
    job_timeout_seconds: float = Field(600, gt=0)
    max_retries: int = Field(5, ge=0)
    min_backoff_seconds: float = Field(15, ge=0)
    max_backoff_seconds: float = Field(300, ge=0)

    llm_provider: Literal["none", "anthropic", "openai"] = "none"
    llm_model: str | None = None
    llm_rate_limit_rpm: int = Field(60, gt=0)
    llm_rate_limit_tpm: int = Field(30_000, gt=0)
    llm_daily_tokens: int | None = Field(None, gt=0)
    llm_timeout_seconds: float = Field(120, gt=0)
    llm_reads: Literal["all", "doubtful", "none"] = "all"
    llm_deadline_seconds: float = Field(3600, ge=0)
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str | None = None
    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None

    crawl_allow_private: bool = False
    crawl_gap_seconds: float = Field(1, ge=0, le=3600)
    crawl_timeout_seconds: float = Field(30, gt=0, le=600)
    crawl_max_mb: int = Field(5, gt=0)
    crawl_cache_seconds: float = Field(3600, ge=0, le=1e9)
    embedding_provider: Literal["none", "openai", "local"] = "none"
    embedding_model: str | None = None
    embedding_base_url: str | None = None
    embedding_api_key: SecretStr | None = None
    embedding_rate_limit_rpm: int = Field(500, gt=0)
    embedding_rate_limit_tpm: int = Field(100_000, ge=3000)

    zendesk_url: str | None = None
    zendesk_client_id: str | None = None
    zendesk_client_secret: SecretStr | None = None
    zendesk_scope: str = "read tickets:write"
    zendesk_email: str | None = None
    zendesk_api_token: SecretStr | None = None
    zendesk_office_senders: str | None = None
    zendesk_sweep_seconds: float = Field(300, ge=0)
    zendesk_sweep_tag: str | None = None
    attachments_allow_private: bool = False

    smtp_host: str | None = None
    smtp_port: int | None = Field(None, gt=0, lt=65_536)
    smtp_user: str | None = None
    smtp_password: SecretStr | None = None
    smtp_tls: Literal["starttls", "tls", "off"] = "starttls"
    smtp_from: str | None = None
    admin_email: str | None = None
    office_email: str | None = None
    booking_notices: Literal["each", "daily", "off"] = "each"
    digest_hour_utc: int = Field(6, ge=0, le=23)

    office_name: str | None = Field(None, max_length=300)
    reply_address: str | None = None
    reply_plus_address: bool = True
    letters_by: Literal["smtp", "zendesk"] | None = None
    letters_per_minute: int = Field(30, gt=0)
    letters_per_day: int = Field(500, gt=0)

    callback_url: str | None = Field(None, repr=False, pattern=r"^https?://[^\s/]+\S*$")
    callback_secret: SecretStr | None = None
    callback_deadlines: bool = False
    mongodb_url: str | None = Field(None, repr=False, pattern=r"^mongodb(\+srv)?://")
    mongodb_collection: str = "claims"

    imap_host: str | None = None
    imap_port: int | None = Field(None, gt=0, lt=65_536)
    imap_tls: Literal["tls", "starttls", "off"] = "tls"
    imap_ca_file: Path | None = None
    imap_user: str | None = None
    imap_password: SecretStr | None = None
    imap_oauth_token_url: str | None = Field(None, pattern=r"^https?://\S+$")
    imap_oauth_client_id: str | None = None
    imap_oauth_client_secret: SecretStr | None = None
    imap_oauth_refresh_token: SecretStr | None = None
    imap_oauth_scope: str | None = None
    imap_folder: str = "INBOX"
    imap_since: date | None = None
    imap_poll_seconds: float = Field(30, gt=0)
    watch_folder: Path | None = None
    watch_settle_seconds: float = Field(10, gt=0)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    @field_validator(
        "llm_provider",
        "llm_reads",
        "embedding_provider",
        "booking_notices",
        "smtp_tls",
        "letters_by",
        "imap_tls",
        "log_level",
        "log_format",
        mode="before",
    )
    @classmethod
    def _in_any_case(cls, choice: object) -> object:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: str | None) -> str | None:
        if url and urlsplit(url).scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
            raise ValueError("must look like postgresql://user:password@host/database")
        return url

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: str | None) -> str | None:
        if url and urlsplit(url).scheme not in ("redis", "rediss", "unix"):
            raise ValueError("must look like redis://host:6379")
        return url

    @field_validator("reply_address")
    @classmethod
    def _is_one_mail_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(
            r"[\w+'=-]+(\.[\w+'=-]+)*@[\w-]+(\.[\w-]+)*", address.strip(), re.ASCII
        ):
            raise ValueError("must be one mail address without a name, such as post@office.example")
        return address and address.strip()

    @field_validator("time_zone")
    @classmethod
    def _is_a_time_zone(cls, name: str | None) -> str | None:
        try:
            return ZoneInfo(name.strip()).key if name else None
        except (KeyError, ValueError, OSError):
            raise ValueError("must be a name from the tz database, such as Europe/Berlin") from None

    @field_validator("holiday_region")
    @classmethod
    def _has_holidays(cls, region: str | None) -> str | None:
        if not region:
            return None
        import holidays

        country, _, wanted = region.strip().upper().partition("-")
        try:
            known = {one.upper(): one for one in holidays.country_holidays(country).subdivisions}
        except (NotImplementedError, TypeError):
            raise ValueError("must be a country's code with or without a region's, such as DE-BY") from None
        if wanted and wanted not in known:
            raise ValueError(f"this country's regions are: {', '.join(known.values()) or 'none'}")
        return f"{country}-{known[wanted]}" if wanted else country

    @field_validator("zendesk_url")
    @classmethod
    def _is_an_origin(cls, url: str | None) -> str | None:
        if not url:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError("must look like https://office.zendesk.com")
        return f"{parts.scheme}://{parts.netloc}"

    @model_validator(mode="after")
    def _zendesk_is_whole(self) -> Self:
        if bool(self.zendesk_client_id) != bool(self.zendesk_client_secret):
            raise ValueError("ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET work only together; set both")
        if self.zendesk_api_token and not self.zendesk_email:
            raise ValueError("ZENDESK_API_TOKEN needs the address of its user; set ZENDESK_EMAIL")
        if self.has_zendesk and not self.zendesk_url:
            raise ValueError("Zendesk's credentials are set, but not its address; set ZENDESK_URL")
        return self

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.min_backoff_seconds > self.max_backoff_seconds:
            raise ValueError(
                "MIN_BACKOFF_SECONDS is above MAX_BACKOFF_SECONDS; lower the one or raise the other"
            )
        if self.smtp_host and not self.admin_email:
            raise ValueError("SMTP_HOST is set, but no alert can be sent until ADMIN_EMAIL is set too")
        if self.letters_by and not {"smtp": self.smtp_host, "zendesk": self.has_zendesk}[self.letters_by]:
            raise ValueError(
                "LETTERS_BY names a way that is not set up; set SMTP_HOST or Zendesk's credentials"
            )
        if self.callback_url and not _is_base64(self.callback_secret):
            raise ValueError(
                "CALLBACK_URL needs a CALLBACK_SECRET in base64, such as from `openssl rand -base64 32`"
            )
        return self

    @property
    def has_zendesk(self) -> bool:
        return bool(self.zendesk_client_id or self.zendesk_api_token)

    @property
    def letter_route(self) -> str | None:
        """How a letter reaches a mail address."""
        return self.letters_by or ("smtp" if self.smtp_host else "zendesk" if self.has_zendesk else None)

    @model_validator(mode="after")
    def _mailbox_can_sign_in(self) -> Self:
        if self.imap_host and not (
            self.imap_user and bool(self.imap_password) != bool(self.imap_oauth_token_url)
        ):
            raise ValueError("IMAP_HOST needs IMAP_USER, and either IMAP_PASSWORD or IMAP_OAUTH_TOKEN_URL")
        has_grant = self.imap_oauth_client_secret or self.imap_oauth_refresh_token
        if self.imap_oauth_token_url and not (self.imap_oauth_client_id and has_grant):
            raise ValueError(
                "IMAP_OAUTH_TOKEN_URL needs IMAP_OAUTH_CLIENT_ID, "
                "and IMAP_OAUTH_CLIENT_SECRET or IMAP_OAUTH_REFRESH_TOKEN"
            )
        return self

    @property
    def min_backoff_ms(self) -> int:
        return round(self.min_backoff_seconds * 1000)

    @property
    def max_backoff_ms(self) -> int:
        return round(self.max_backoff_seconds * 1000)

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload_mb * MEGABYTE

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone) if self.time_zone else UTC

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def link_to(self, job_id: object) -> str:
        """Where a person finds a job, for notes and mails."""
        return f"{self.public_url.rstrip('/')}/jobs/{job_id}" if self.public_url else f"job {job_id}"

    def require_database(self) -> str:
        if not self.database_url:
            raise Unavailable(NO_DATABASE)
        return self.database_url


def _is_base64(secret: SecretStr | None) -> bool:
    try:
        return bool(secret and base64.b64decode(secret.get_secret_value().removeprefix("whsec_") + "=="))
    except ValueError:
        return False


S = TypeVar("S", bound=ReadingSettings)


def load() -> Settings:
    return checked(Settings)


def checked(settings: type[S]) -> S:
    """From the environment of this process. The error names each bad one, and never its value."""
    try:
        return settings()
    except ValidationError as error:
        faults = (
            "".join(f"{name}: ".upper() for name in fault["loc"]) + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise BadSettings("Fix the environment or .env. " + "; ".join(faults)) from None


def load_or_exit(*, needs_database: bool = False) -> Settings:
    """For a module that a server imports, where a traceback would bury the message."""
    try:
        settings = load()
        if needs_database:
            settings.require_database()
    except SortroomError as error:
        raise SystemExit(f"sortroom: {error}") from None
    return settings
