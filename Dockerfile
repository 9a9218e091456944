# One image for the web process (the default), `sortroom worker` and every other command.
FROM python:3.11-slim-trixie AS build
# Extras of pyproject.toml, separated by commas.
ARG EXTRAS=mongodb
WORKDIR /src
COPY . .
RUN python -m venv /opt/sortroom \
    && /opt/sortroom/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim-trixie
# The client is for `sortroom backup`, and has the major version of render.yaml and compose.yaml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        postgresql-client-17 tesseract-ocr tesseract-ocr-deu tesseract-ocr-eng tini \
    && rm -rf /var/lib/apt/lists/*
# Render's shell needs a login shell, ~/.ssh and an account that is not locked. No password matches "*".
RUN useradd --uid 10001 --create-home --shell /bin/bash --password '*' sortroom \
    && install --directory --owner sortroom --group sortroom --mode 0700 /home/sortroom/.ssh \
    && ln --symbolic /opt/sortroom/bin/sortroom /usr/local/bin/sortroom
COPY --from=build /opt/sortroom /opt/sortroom
ENV PATH=/opt/sortroom/bin:$PATH PORT=8000
# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /srv
EXPOSE 8000
# As process 1, Python would not hear SIGTERM while it starts, nor reap the OCR of a killed parser.
ENTRYPOINT ["tini", "--"]
# Without --workers, uvicorn follows the platform's WEB_CONCURRENCY, and each process has a pool of its own.
CMD ["sh", "-c", "exec uvicorn app.main:app --host 0.0.0.0 --port $PORT --workers 1"]
