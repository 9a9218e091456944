web: sortroom migrate && exec uvicorn app.main:app --host 0.0.0.0 --port ${PORT:-8000}
worker: exec dramatiq app.worker --processes 1 --threads ${CONCURRENT_JOBS:-4}
